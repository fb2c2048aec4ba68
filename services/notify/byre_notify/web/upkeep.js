// What keeps Byre going with nobody looking: starting at boot, the heartbeat, backups, and versions.
import { get, send, session } from "./api.js";
import { acting, button, field, h, more, put, soft, warning } from "./dom.js";
import { keepFresh } from "./fresh.js";
import { count, when } from "./words.js";

/** A longer list of barns is folded away. */
const FIRST_FEW = 8;

const card = (title, ...children) => h("section.card", {}, h("h3", {}, title), children);
const at = (moment) => when(session.me.barns[0]?.id, moment);

export async function autostartCard() {
  const { autostarted, autostart_command: command, backups } = await get("/upkeep");
  if (!autostarted && !backups.folder) return null; // a cluster starts itself
  return card("After a power cut", autostarted
    ? h("p", {}, "Byre starts by itself, and tells you how long the barn went unwatched.")
    : [h("p", {}, "To have Byre start again by itself, run this once in a terminal on its computer:"), h("pre", {}, command)]);
}

function heartbeatState({ host, answered_at: answered, silent_because: why }) {
  if (!host) return h("p", {}, "A dead computer cannot warn you, but a monitor such as healthchecks.io or Uptime Kuma can. Byre calls it each minute while every camera is watching.");
  return [
    h("p", {}, `Byre calls ${host} each minute. `, answered ? `It last answered ${at(answered)}.` : "It has not answered yet."),
    why && warning(`Byre is not calling now, as ${why}.`),
  ];
}

export async function heartbeatCard(page) {
  const state = h(".stack");
  const input = h("input", { type: "url", required: true, autocomplete: "off", placeholder: "https://hc-ping.com/…" });
  const stop = button("Stop calling it", async () => (await send("DELETE", "/upkeep/heartbeat"), load()), "small");
  async function load() {
    const { heartbeat } = await get("/upkeep");
    put(state, heartbeatState(heartbeat));
    stop.hidden = !heartbeat.host;
  }
  const onsubmit = acting(async () => {
    await send("PUT", "/upkeep/heartbeat", { url: input.value.trim() });
    input.value = "";
    await load();
  });
  await load();
  return card("Heartbeat", keepFresh(page, load), state,
    h("form.row.entry", { onsubmit }, field("The monitor's address", input), h("button", {}, "Save")), stop);
}

export async function backupsCard() {
  const { folder, kept } = (await get("/upkeep")).backups;
  if (!folder) return null;
  return card("Backups",
    h("p", {}, "Byre backs up everything but the clips each night. ",
      kept.length ? `It has ${count(kept.length, "backup")}, the latest from ${at(kept.at(-1))}.` : "The first is due in a minute."),
    soft(`They are in ${folder}. Copy one to another computer now and then.`));
}

export async function versionsCard() {
  const { version, barns } = await get("/versions");
  const runs = (barn) => (barn.installed ? barn.version ?? "An older release" : "Not installed yet");
  const rows = barns.filter(({ remote }) => remote)
    .sort((a, b) => (a.version === version) - (b.version === version))
    .map((barn) => h(".row.spread", {}, h("p", {}, barn.name), soft(runs(barn))));
  const rest = rows.slice(FIRST_FEW);
  return card(`Byre ${version}`, rows.slice(0, FIRST_FEW), rest.length > 0 && more(`${rest.length} more`, rest),
    h("a", { href: "api/docs" }, "API reference"));
}

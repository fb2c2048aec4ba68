// Letting phones in: the network switch, a QR code for each phone, and the phones that are signed in.
import { get, send } from "./api.js";
import { acting, button, field, h, put, select, showBlob, soft, toast, warning } from "./dom.js";

const LOOK_EVERY_MS = 2000;
/** Byre drops every connection for a moment when the switch is thrown. */
const SWITCH_MS = 1500, MOST_TRIES = 8;

const pause = (ms) => new Promise((done) => setTimeout(done, ms));
const isOnTheBox = () => ["127.0.0.1", "localhost", "[::1]"].includes(location.hostname);
const listPhones = async () =>
  (await get("/tokens")).items.filter(({ role, revoked_at: revoked }) => role === "farmer" && !revoked);

async function afterSwitch(triesLeft = MOST_TRIES) {
  await pause(SWITCH_MS);
  return get("/network").catch((error) => (triesLeft ? afterSwitch(triesLeft - 1) : Promise.reject(error)));
}

function switchView({ open, fixed }, draw) {
  async function toggle() {
    const shutsMeOut = open && !isOnTheBox();
    if (shutsMeOut && !confirm("This device will be shut out too. Only Byre's own computer can open it again.")) return;
    const network = await send("PUT", "/network", { open: !open });
    draw(shutsMeOut ? network : await afterSwitch());
  }
  return [
    h("p", {}, open
      ? "Byre is open to the farm's network. A phone on the same Wi-Fi can use it once you have added it."
      : "Only this computer can open Byre. To use it on a phone, open it to the farm's network."),
    fixed
      ? soft("Byre was started with --host or BYRE_HOST, which decides this.")
      : button(open ? "Close to the network" : "Open to the farm's network", toggle, open ? "small" : "primary"),
  ];
}

function phoneRow(phone, reload) {
  const row = h(".row.entry", { style: { alignItems: "center" } });
  async function revoke() {
    if (!confirm(`Sign out ${phone.name}? It will need a new QR code.`)) return;
    await send("DELETE", `/tokens/${phone.id}`);
    await reload();
  }
  function rename() {
    const input = h("input", { value: phone.name, required: true, maxlength: 80, "aria-label": "New name" });
    const onsubmit = acting(async () => (await send("PATCH", `/tokens/${phone.id}`, { name: input.value }), reload()));
    row.replaceWith(h("form.row.entry", { onsubmit }, input, h("button.primary.small", {}, "Save"), button("Cancel", reload, "small")));
    input.select();
  }
  return put(row,
    h("p", {}, phone.name),
    button("Rename", rename, "small", { "aria-label": `Rename ${phone.name}` }),
    button("Revoke", revoke, "small", { "aria-label": `Revoke ${phone.name}` }));
}

/** The button that makes a code, and then the code until a phone has used it or it has expired. */
function adder({ signal }, addresses, reload) {
  const element = h(".stack");
  const offer = (note) => put(element, note, button("Add a phone", () => showCode(addresses[0]), "primary"));

  async function showCode(address) {
    const before = new Set((await listPhones()).map(({ id }) => id));
    const { url, qr_svg: qr, lasts_s: lasts } = await send("POST", "/pairings", { address });
    const image = h("img", { alt: "QR code", style: { width: "min(100%, 17rem)", justifySelf: "center", borderRadius: "11px" } });
    await showBlob(image, new Blob([qr], { type: "image/svg+xml" }));
    put(element, image,
      soft(`Scan this with the phone's camera. It works once, within ${lasts / 60} minutes.`),
      h("p.soft", {}, url),
      addresses.length > 1 && field("If the phone cannot connect, try another address",
        select(addresses.map((each) => [each, each]), address, (other) => acting(() => showCode(other))())));
    awaitPhone(image, before, Date.now() + lasts * 1000);
  }

  async function awaitPhone(image, before, until) {
    while (Date.now() < until) {
      await pause(LOOK_EVERY_MS);
      const added = (await listPhones().catch(() => [])).find(({ id }) => !before.has(id));
      if (signal.aborted || !image.isConnected) return;
      if (added) return toast(`${added.name} is signed in.`), offer(), reload();
    }
    offer(warning("The code has expired."));
  }
  return offer();
}

export async function phonesCard(page) {
  const [top, list] = [h(".stack"), h(".stack")];
  async function reload() {
    const phones = await listPhones();
    put(list, phones.length > 0 && h("h2", {}, "Signed in"), phones.map((phone) => phoneRow(phone, reload))).hidden = !phones.length;
  }
  function draw(network) {
    const { open, addresses } = network;
    const [words, control] = switchView(network, draw);
    const lost = open && warning("This computer has no address on a network. Check its cable or Wi-Fi.");
    put(top, words, addresses.length ? adder(page, addresses, reload) : lost, control);
  }
  const [network] = await Promise.all([get("/network"), reload()]);
  draw(network);
  return h("section.card", {}, h("h3", {}, "Phones"), top, list);
}

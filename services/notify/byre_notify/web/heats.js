// All heats, and one heat with all that the farmer can say of it.
import { download, get, send, session } from "./api.js";
import { cowForm, eventCard, heatCard, heatName, pagedCards, returnText } from "./cards.js";
import { acting, button, field, h, put, soft, toast } from "./dom.js";
import { HOUR, count, when } from "./words.js";

function exportButtons(query, icar = true) {
  return [
    button("Export CSV", () => download("/exports/heats.csv", query), "small"),
    icar && button("Export ICAR", () => download("/exports/heats.icar.json", query), "small"),
  ];
}

export async function heatList() {
  const list = h(".stack");
  const input = h("input", { type: "search", maxlength: 64 });
  async function load() {
    const cow = input.value.trim();
    put(list, await pagedCards("/heats", { cow }, heatCard, cow ? "No heat of that cow." : "No heats yet."));
  }
  await load();
  return h(".stack", {},
    h(".row.spread", {}, h("h1", {}, "Heats"), h(".row", {}, exportButtons({ barn: session.barn }))),
    h("form.row.entry.tabs", { onsubmit: acting(load) }, field("Cow", input), h("button", {}, "Find")),
    list);
}

function inseminationForm(heat, change) {
  if (heat.inseminated_at) return button("Undo the insemination", () => change({ inseminated_at: null }));
  const input = h("input", { type: "datetime-local", required: true });
  const onsubmit = acting(() => change({ inseminated_at: new Date(input.value).toISOString() }));
  return [
    button("Inseminated just now", () => change({ inseminated_at: new Date().toISOString() }), "primary"),
    h("details", {}, h("summary", {}, "Inseminated earlier"),
      h("form.row.entry", { onsubmit }, field("When, by this device's clock", input), h("button", {}, "Record"))),
  ];
}

function decisionButtons({ state }, change) {
  if (state === "rejected") return button("She was in heat after all", () => change({ decision: "in_heat" }));
  return state !== "inseminated" && h(".row.fill", {},
    state === "suspected" && button("She is in heat", () => change({ decision: "in_heat" }), "yes"),
    button("Not a heat", () => change({ decision: "rejected" }), "no"));
}

function noteForm(heat, change) {
  const text = h("textarea", { rows: 2, maxlength: 2000 }, heat.note);
  return h("details", {}, h("summary", {}, heat.note ? "Change the note" : "Add a note"),
    h("form.stack", { onsubmit: acting(() => change({ note: text.value })) },
      field("Note", text), h("button", {}, "Save the note")));
}

function mountList(heat, events) {
  const list = h(".stack", {}, events.map(eventCard));
  const boxes = new Map();
  async function split() {
    const event_ids = [...boxes].filter(([, box]) => box.checked).map(([id]) => id);
    if (!event_ids.length) throw new Error("Tick the other cow's mounts first.");
    location.hash = `#/heats/${(await send("POST", `/heats/${heat.id}/split`, { event_ids })).id}`;
    toast("This is the other cow's heat.");
  }
  function pick() {
    const mounts = events.filter((event) => event.verdict !== "wrong" && !event.near_miss);
    for (const { id } of mounts) boxes.set(id, h("input", { type: "checkbox", "aria-label": "The other cow" }));
    put(list,
      soft("Tick the mounts of the other cow."),
      mounts.map((event) => h("label.pick", {}, boxes.get(event.id), eventCard(event))),
      button("Move them to a new heat", split, "primary"));
  }
  if (session.mayEdit && heat.mounts > 1) list.append(button("Two cows? Split this heat", pick));
  return list;
}

async function mergeButtons(heat, refresh) {
  const near = (moment, hours) => new Date(Date.parse(moment) + hours * HOUR).toISOString();
  const { barn, pen } = heat;
  const query = { barn, pen, since: near(heat.first_mount_at, -48), until: near(heat.last_mount_at, 24) };
  const others = (await get("/heats", query)).items.filter((o) => o.id !== heat.id && o.state !== "rejected");
  const merge = (other) => () => send("POST", `/heats/${heat.id}/merge`, { heat_id: other.id }).then(refresh);
  return others.length > 0 && h("details", {}, h("summary", {}, "Same cow as another heat?"),
    h(".stack", {}, others.map((other) => button(
      `Merge with ${heatName(other)}: ${count(other.mounts, "mount")} from ${when(barn, other.first_mount_at)}`,
      merge(other), "small"))));
}

export async function heatPage({ refresh }, id) {
  const [heat, events] = await Promise.all([get(`/heats/${id}`), get("/events", { heat_id: id, limit: 200 })]);
  const change = (fields) => send("PATCH", `/heats/${id}`, fields).then(refresh);
  const live = heat.state !== "rejected";
  return h(".stack", {},
    h(".row.spread", {}, h("h1", {}, "Heat"), h(".row", {}, exportButtons({ id }, live && heat.cow))),
    h(".columns", {},
      heatCard(heat, Date.now(),
        heat.expected_return && soft(`${returnText(heat)}, in case she returns.`),
        session.mayEdit && [
          cowForm(heat, refresh),
          live && inseminationForm(heat, change),
          decisionButtons(heat, change),
          noteForm(heat, change),
          live && (await mergeButtons(heat, refresh)),
        ]),
      h(".stack", {}, h("h2", {}, "Mounts"), mountList(heat, events.items.reverse()))));
}

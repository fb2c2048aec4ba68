// One cow: her heats, inseminations, pregnancy checks and calvings.
import { get, session } from "./api.js";
import { heatCard, heatOrigin, returnText } from "./cards.js";
import { save } from "./changes.js";
import { acting, badge, button, empty, field, h, more, put, soft, warning } from "./dom.js";
import { heatExports } from "./exports.js";
import { dayInput, drafted, timeInput } from "./inputs.js";
import { cowPicture } from "./suggestions.js";
import { capital, cowName, day, dayAgo, penName, place, when } from "./words.js";

const KINDS = { heat: "Heat", insemination: "Insemination", pregnancy_check: "Pregnancy check", calving: "Calving" };
const RESULTS = { pregnant: "Pregnant", not_pregnant: "Not pregnant", inseminated: "Inseminated" };
const NOT_TO_BE_BRED = {
  pregnant: "She is recorded as pregnant, and serving her could abort her calf.",
  just_calved: "She is still in the waiting period after calving.",
  do_not_breed: "She is marked as not to be bred.",
};

export function addRecord(page, cow, record) {
  const what = record.result ? `recorded as ${RESULTS[record.result]}` : `${KINDS[record.kind]} recorded`;
  return save(page, `Cow ${cow.number}: ${what.toLowerCase()}.`, ["POST", `/cows/${cow.id}/records`, record]);
}

function recordForm(page, cow, kind) {
  const { input, moment } = (["heat", "insemination"].includes(kind) ? timeInput : dayInput)(cow.barn);
  const note = h("input", { maxlength: 2000, autocomplete: "off" });
  const onsubmit = acting(({ submitter }) =>
    addRecord(page, cow, { kind, at: moment(), result: submitter.value || undefined, note: note.value.trim() || undefined }));
  const answer = (result) => h("button.yes", { value: result }, RESULTS[result]);
  return h("form.stack", { onsubmit },
    kind === "insemination" && NOT_TO_BE_BRED[cow.status] && warning(NOT_TO_BE_BRED[cow.status]),
    field("When", input),
    field("Note", note),
    kind === "pregnancy_check"
      // A disabled first button keeps the Enter key from choosing a result.
      ? h(".row.fill", {}, h("button", { disabled: true, hidden: true }), answer("not_pregnant"), answer("pregnant"))
      : h("button.primary", {}, `Record the ${KINDS[kind].toLowerCase()}`));
}

function entryCard(page, cow) {
  const card = h("section.card");
  const draw = (chosen) => put(card,
    h("h3", {}, "Add to her record"),
    h(".pairs", {}, Object.entries(KINDS).map(([kind, text]) =>
      button(text, () => draw(kind === chosen ? null : kind), "", { "aria-pressed": kind === chosen }))),
    chosen && recordForm(page, cow, chosen));
  return draw(null);
}

function detailsForm(page, cow) {
  const text = (name, value) => drafted(page, `${cow.id}.${name}`, h("input", { value, maxlength: 64 }));
  const typed = { name: text("name", cow.name), pen: text("pen", penName(cow.barn, cow.pen)) };
  function change(done, fields) {
    const edited = Object.entries(typed).filter(([, draft]) => draft.edited);
    const body = { ...Object.fromEntries(edited.map(([name, draft]) => [name, draft.text || null])), ...fields, version: cow.version };
    return save(page, done, ["PATCH", `/cows/${cow.id}`, body], () => edited.forEach(([, draft]) => draft.forget()));
  }
  const toggle = (name, on, off) => button(cow[name] ? off : on, () => change("Saved.", { [name]: !cow[name] }));
  const form = more("Change her details",
    h("form.stack", { onsubmit: acting(() => change("Saved.")) },
      h(".row.fill", {}, field("Name", typed.name.input), field("Pen", typed.pen.input)),
      h("button", {}, "Save")),
    toggle("do_not_breed", "Do not breed her", "She may be bred again"),
    toggle("gone", "She has left the herd", "She is back in the herd"));
  form.open = typed.name.edited || typed.pen.edited;
  return form;
}

function recordTitle({ kind, result }) {
  if (kind === "calving") return "Calved";
  const source = kind === "listing" ? "In the herd list" : KINDS[kind];
  return result ? `${source}: ${RESULTS[result].toLowerCase()}` : source;
}

const entry = (title, text, note) => h("div", {}, h("h3", {}, title), soft(text), note && h("p.note", {}, note));

/** Newest first. Heats and inseminations open the heat, where they can be corrected. */
function history(page, cow) {
  const heatLink = ({ id }, ...contents) => h("a.card.entry", { href: `#/heats/${id}` }, contents, h("span", { "aria-hidden": true }, "›"));
  const remove = (record) => button("Remove",
    () => save(page, "Removed.", ["DELETE", `/cows/${cow.id}/records/${record.id}`]), "small");
  const entries = [
    ...cow.heats.filter((heat) => heat.inseminated_at).map((heat) =>
      [heat.inseminated_at, heatLink(heat, entry("Inseminated", capital(when(cow.barn, heat.inseminated_at))))]),
    ...cow.heats.map((heat) =>
      [heat.first_mount_at, heatLink(heat, entry(heat.state === "rejected" ? "Not a heat" : "Heat", heatOrigin(heat), heat.note))]),
    ...cow.records.map((record) =>
      [record.at, h(".card.entry", {}, entry(recordTitle(record), day(cow.barn, record.at), record.note), session.mayEdit && remove(record))]),
  ];
  return entries.sort(([a], [b]) => Date.parse(b) - Date.parse(a)).map(([, card]) => card);
}

function facts(cow) {
  const dates = { Calved: cow.calved_at, "Last in heat": cow.last_heat_at, Inseminated: cow.inseminated_at };
  const returning = cow.expected_return && Date.parse(cow.expected_return.end) > Date.now();
  return [
    soft(place(cow.barn, cow.pen)),
    Object.entries(dates).map(([what, at]) => at && h("p", {}, `${what} ${dayAgo(cow.barn, at)}`)),
    returning && h("p", {}, `${returnText(cow)}.`),
  ];
}

const isCurrent = (heat) =>
  ["suspected", "in_heat"].includes(heat.state) && Date.parse(heat.insemination_window.end) > Date.now();

export async function cowPage(page, id) {
  const [cow, portrait] = await Promise.all([get(`/cows/${id}`), cowPicture(id)]);
  const entries = history(page, cow);
  return h(".stack", {},
    h(".row.spread", {}, h("h1", {}, cowName(cow.number, cow.name)), badge(cow.status)),
    h(".columns", {},
      h(".stack", {},
        h(".portrait", {}, portrait, h(".facts", {}, facts(cow))),
        cow.heats.filter(isCurrent).map((heat) => heatCard(heat)),
        session.mayEdit && entryCard(page, cow)),
      h(".stack", {},
        h("h2", {}, "Her record"),
        entries.length ? entries : empty("Nothing is recorded yet."),
        session.mayEdit && detailsForm(page, cow),
        heatExports("Export her record", { cow_id: cow.id }))));
}

// What needs doing now.
import { get, session } from "./api.js";
import { cowCard, eventCard, heatCard, latestNews, linkCard, mustNotBeBred, returnText, titleRow } from "./cards.js";
import { save } from "./changes.js";
import { addRecord } from "./cow.js";
import { button, empty, h, put, soft, warning } from "./dom.js";
import { keepFresh } from "./fresh.js";
import { samePenCards } from "./same-pen.js";
import { barnName, count, dayAgo, heatName, inBarn, place, when } from "./words.js";

/** A longer list is cut short, so that the lists below it can be found. */
const FIRST_FEW = 4;

const troubleCard = (camera) =>
  h("a.card", { href: "#/cameras" },
    titleRow(inBarn(camera.barn, camera.name), camera.state),
    soft(`Since ${when(camera.barn, camera.since)}`, camera.detail && `: ${camera.detail}`));

const problemNote = ({ barn, text }) => h("p.warning.problem", {}, barn ? inBarn(barn, text) : text);

const nobodyToldNote = (barns) =>
  warning(`Nobody is told of a heat${session.me.barns.length > 1 ? ` in ${barns.map(barnName).join(", ")}` : ""}. It shows only on this page. `,
    session.isAdmin ? h("a", { href: "#/settings" }, "Set up alerts") : "An administrator can set up alerts in Settings.");

function inseminatedButton(page, heat, text) {
  const record = () => save(page, `${heatName(heat)}: insemination recorded.`,
    ["PATCH", `/heats/${heat.id}`, { inseminated_at: new Date().toISOString(), version: heat.version }]);
  return session.mayEdit && button(text, record);
}

/** A cow with no number is named first, on her heat's page. */
function dueCard(page, heat, now) {
  if (heat.cow) return heatCard(heat, now, !heat.hold && inseminatedButton(page, heat, "Inseminated just now"));
  return heatCard(heat, now, session.mayEdit && h("a.button.primary", { href: `#/heats/${heat.id}` }, "Which cow is she?"));
}

function returnCard(page, heat) {
  const last = `${heat.inseminated_at ? "Inseminated" : "In heat"} ${dayAgo(heat.barn, heat.inseminated_at ?? heat.first_mount_at)}`;
  return linkCard("", heat.cow_id ? `#/cows/${heat.cow_id}` : `#/heats/${heat.id}`, [
    titleRow(heatName(heat)),
    h("p", {}, returnText(heat)),
    soft([place(heat.barn, heat.pen), last].filter(Boolean).join(" · ")),
  ], !heat.hold && inseminatedButton(page, heat, "In heat again, and inseminated"));
}

function checkCard(page, cow) {
  const result = (text, found) => session.mayEdit &&
    button(text, () => addRecord(page, cow, { kind: "pregnancy_check", at: new Date().toISOString(), result: found }));
  const why = cow.status === "pregnant" ? "Recorded as pregnant, but seen in heat" : latestNews(cow);
  return cowCard(cow, why, result("Not pregnant", "not_pregnant"), result("Pregnant", "pregnant"));
}

const hintCard = ({ barn, pen, events }) =>
  h("section.card", {},
    h("h3", {}, `${count(events.length, "unclear movement")} in ${place(barn, pen)}`),
    soft("They were in different places, and may have been mounts. Confirm one to open a heat."),
    events.map((event) => eventCard(event)));

function section({ memory }, title, cards, few = Infinity) {
  if (!cards.length) return null;
  const list = h("section.stack", { "aria-label": title });
  const opened = (memory.opened ??= {});
  function draw() {
    const shown = opened[title] ? cards : cards.slice(0, few);
    return put(list,
      h("h2", {}, title, h("span.tally", {}, String(cards.length))),
      h(".cards", {}, shown),
      shown.length < cards.length && button(`Show all ${cards.length}`, () => ((opened[title] = true), draw())));
  }
  return draw();
}

function contents(page, summary, problems, waiting) {
  const { heats, hints, returns, checks, no_heat: unseen, cameras, cameras_in_trouble: trouble, not_installed: awaited } = summary;
  const now = Date.parse(summary.now);
  const isDue = (heat) => !heat.hold && Date.parse(heat.insemination_window.end) >= now;
  const heatCards = (wanted) => heats.filter(wanted).map((heat) => dueCard(page, heat, now));
  return [
    h(".row.spread", {},
      h("h1", {}, "Today"),
      waiting > 0 && h("a.button.small", { href: "#/review" }, `${count(waiting, "mount")} to review`)),
    trouble.length > 0 && warning(`${trouble.length} of ${count(cameras, "camera")} not watching.`),
    summary.nobody_told.length > 0 && nobodyToldNote(summary.nobody_told),
    problems.map(problemNote),
    awaited.length > 0 && empty(`Not installed yet, and so not watched: ${awaited.map(barnName).join(", ")}.`),
    h(".columns", {},
      h(".stack", {},
        !heats.length && empty("No heats now."),
        section(page, "To inseminate", heatCards(isDue)),
        section(page, "In heat, but not to be bred", heatCards(mustNotBeBred)),
        section(page, "Already inseminated", heatCards((heat) => heat.hold === "inseminated"), FIRST_FEW),
        section(page, "Past her window", heatCards((heat) => !heat.hold && !isDue(heat)), FIRST_FEW),
        section(page, "Worth a look", hints.map(hintCard))),
      h(".stack", {},
        section(page, "Due back in heat", returns.map((heat) => returnCard(page, heat)), FIRST_FEW),
        section(page, "Due a pregnancy check", checks.map((cow) => checkCard(page, cow)), FIRST_FEW),
        section(page, "No heat seen since calving", unseen.map((cow) => cowCard(cow, latestNews(cow))), FIRST_FEW),
        section(page, "Cameras in trouble", trouble.map(troubleCard)),
        !trouble.length && (cameras || !awaited.length) && soft(cameras ? `${count(cameras, "camera")}, none in trouble.` : "No camera is set up."))),
  ];
}

export async function todayPage(page) {
  const element = h(".stack");
  let drawn;
  async function load() {
    const { barn } = session;
    const [summary, problems, waiting] = await Promise.all([
      get("/summary", { barn }), get("/problems", { barn }), get("/events/count", { barn, waiting: true }),
    ]);
    // Drawing anew would drop a tap that is under way, so it waits for news or for the next minute.
    const news = JSON.stringify([{ ...summary, now: when(barn, summary.now) }, problems, waiting]);
    if (news !== drawn) put(element, contents(page, summary, problems.items, waiting.count));
    drawn = news;
  }
  const [samePen] = await Promise.all([samePenCards(load), load()]);
  return h(".stack", {}, keepFresh(page, () => Promise.all([load(), samePen.update()])), element, samePen);
}

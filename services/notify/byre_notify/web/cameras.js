// Each camera's state and picture, and when it did not watch in the last day.
import { get, session } from "./api.js";
import { titleRow } from "./cards.js";
import { STATES, empty, h, more, put, soft, warning } from "./dom.js";
import { footageSection } from "./footage.js";
import { keepFresh } from "./fresh.js";
import { samePenCards } from "./same-pen.js";
import { stillFigure } from "./still.js";
import { capital, inBarn, lasting, penName, time, when } from "./words.js";

const COVERAGE_MS = 60_000;
const OUTAGES_SHOWN = 3;
const isWell = ({ state }) => state === "watching";
/** Those in trouble come first, and those that are not installed yet come last. */
const rank = ({ state }) => ["watching", "not_installed"].indexOf(state);
const lengthOf = ({ start, end }) => Date.parse(end) - Date.parse(start);

const outageLine = (times, what) => h("p.outage", {}, h("span", {}, times), h("span.soft", {}, what));

function outageView(barn, outage, stretches) {
  const [ms, isLast] = [lengthOf(outage), outage === stretches.at(-1)];
  // It began over a day ago, or the camera had not been added yet.
  if (outage === stretches[0]) return outageLine(isLast ? "All this time" : `Until ${when(barn, outage.end)}`, "Not watched");
  return outageLine(
    `${capital(when(barn, outage.start))} to ${isLast ? "now" : time(barn, outage.end)}`,
    `${STATES[outage.state]}, ${ms < 60_000 ? `${Math.ceil(ms / 1000)} s` : lasting(ms)}`);
}

function coverageView(barn, { watched_share: share, stretches }, wasOpen) {
  const parts = stretches.map((stretch) => h(`.${stretch.state}`, { style: { flexGrow: lengthOf(stretch) } }));
  const outages = stretches.filter((stretch) => !isWell(stretch)).reverse().map((outage) => outageView(barn, outage, stretches));
  const earlier = outages.slice(OUTAGES_SHOWN);
  return [
    h(".track.coverage", {}, parts),
    soft(`Watched ${Math.round(share * 100)}% of the last 24 hours`),
    outages.slice(0, OUTAGES_SHOWN),
    earlier.length > 0 && Object.assign(more(`${earlier.length} earlier`, earlier), { open: wasOpen }),
  ];
}

/** It stays on the page, and only what has changed in it is drawn anew. */
function cameraCard({ barn, id }) {
  const [heading, coverage, still] = [h(".stack"), h(".stack", {}, h(".track"), soft("…")), stillFigure(barn, id)];
  const element = h("section.card.camera", {}, heading, still.element, coverage,
    session.mayEdit && h("a.button", { href: `#/cameras/${barn}/${id}` }, "Set up"));
  let [drawn, coverageAt] = ["", -Infinity];

  function show(camera) {
    if (JSON.stringify(camera) === drawn) return;
    [drawn, coverageAt] = [JSON.stringify(camera), -Infinity];
    put(heading,
      titleRow(inBarn(barn, camera.name), camera.state),
      !isWell(camera) && camera.detail && warning(camera.detail),
      soft(`Pens: ${camera.pens.map((pen) => penName(barn, pen)).join(", ")}`));
  }

  async function updateDetails() {
    still.update();
    if (performance.now() - coverageAt < COVERAGE_MS) return;
    coverageAt = performance.now();
    try {
      const watched = await get(`/cameras/${barn}/${id}/coverage`);
      put(coverage, coverageView(barn, watched, coverage.querySelector("details")?.open));
    } catch (error) {
      coverageAt = -Infinity;
      put(coverage, soft(error.message));
    }
  }
  return { element, show, updateDetails };
}

export async function cameraList(page) {
  const [list, cards] = [h(".cards"), new Map()];
  const none = empty("No camera has been added yet.");
  // With hundreds of cameras, only those in view ask for their picture and coverage.
  const cardOf = new WeakMap();
  const inView = new IntersectionObserver((entries) =>
    entries.filter((entry) => entry.isIntersecting).forEach(({ target }) => cardOf.get(target).updateDetails()));
  page.signal.addEventListener("abort", () => inView.disconnect());

  function updatedCard(camera) {
    const key = `${camera.barn}/${camera.id}`;
    if (!cards.has(key)) cards.set(key, cameraCard(camera));
    const card = cards.get(key);
    card.show(camera);
    cardOf.set(card.element, card);
    return card.element;
  }

  async function load() {
    const [me, { items }] = await Promise.all([get("/me"), get("/cameras", { barn: session.barn })]);
    session.me = me;
    const elements = items.sort((a, b) => rank(a) - rank(b)).map(updatedCard);
    const isSame = elements.length === list.children.length && elements.every((each, n) => each === list.children[n]);
    if (!isSame) put(list, elements);
    none.hidden = elements.length > 0;
    // An observer tells of each element that it is newly given.
    inView.disconnect();
    elements.forEach((element) => inView.observe(element));
  }

  const [samePen, footage] = await Promise.all([samePenCards(load), footageSection(), load()]);
  return h(".stack", {},
    h(".row.spread", {},
      h("h1", {}, "Cameras"),
      session.me.role === "admin" && h("a.button.small", { href: "#/settings/camera" }, "Add a camera")),
    keepFresh(page, () => Promise.all([load(), samePen.update()])),
    samePen,
    list,
    none,
    footage);
}

// Fitting the cow finder to the marked snapshots, and how the last fit did.
import { download, get, send } from "./api.js";
import { button, h, put, soft, warning } from "./dom.js";
import { count, when } from "./words.js";

const scoreRow = (label, { right, wrong, score }, cows) => h("tr", {},
  h("th", { scope: "row" }, label),
  [`${right} of ${cows}`, `${wrong}`, `${Math.round(score * 100)}%`].map((text) => h("td", {}, text)));

function fitView(barn, path, camera, { at, outcome, reason, cows, before, fitted }) {
  if (outcome === "failed") return warning(`The fit of ${when(barn, at)} failed: ${reason}.`);
  const file = `${camera}-finder.npz`;
  const verdicts = {
    used: h("p", {}, `The fit of ${when(barn, at)} did better, and was put to use.`),
    not_better: h("p", {}, `The fit of ${when(barn, at)} did no better, so nothing has changed. More snapshots may help.`),
    not_saved: [
      warning(`The fit did better, but is not in use: ${reason}. Put its file beside byre.yaml, and this under the camera:`),
      h("pre", {}, `tracking: {finder: ${file}}`),
      button("Download the finder", () => download(`${path}/finder.npz`, {}, file), "small"),
    ],
  };
  return [
    verdicts[outcome],
    h("table.scores", {},
      h("tr", {}, ["Finder", "Found", "False", "Score"].map((text) => h("th", { scope: "col" }, text))),
      scoreRow("Before", before, cows),
      scoreRow("Fitted", fitted, cows)),
    soft("Each snapshot was scored with a fit to the others."),
  ];
}

export async function finderPanel(barn, camera) {
  const [path, element] = [`/cameras/${barn}/${camera}`, h(".stack.finder")];
  let shown = {};

  function show(finder) {
    if (JSON.stringify(finder) === JSON.stringify(shown)) return;
    const { snapshots, snapshots_needed: needed, fitting_since: since, own, last_fit: fit } = (shown = finder);
    const ask = (method) => async () => show(await send(method, `${path}/finder`));
    put(element,
      h("h3", {}, "Cow finder"),
      soft(`${count(snapshots, "snapshot")} marked. It uses ${own ? "a finder of its own" : "the finder that came with Byre"}.`),
      since
        ? h("p", { role: "status" }, `Fitting since ${when(barn, since)}. This takes a few minutes, and goes on if you leave.`)
        : [button("Fit the finder", ask("POST"), "yes", { disabled: snapshots < needed }), fit && fitView(barn, path, camera, fit)],
      own && !since && button("Back to the original finder", ask("DELETE"), "small"));
  }

  const update = async () => show(await get(`${path}/finder`));
  await update();
  return { element, update, snapshots: () => shown.snapshots };
}

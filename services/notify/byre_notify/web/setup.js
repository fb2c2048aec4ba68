// Setting a camera up on its snapshot.
import { Conflict, blob, get, request, send, session } from "./api.js";
import { cowTool } from "./cow-tool.js";
import { button, h, put, showBlob, soft, tabs, toast, warning } from "./dom.js";
import { finderPanel } from "./finder.js";
import { keepFresh } from "./fresh.js";
import { lensTool } from "./lens-tool.js";
import { outlineTool } from "./outline-tool.js";
import { wholePictureField } from "./same-pen.js";
import { mergedScene } from "./scene-merge.js";
import { Sketch } from "./sketch.js";
import { fetchStill } from "./still.js";
import { cameraPlace, when } from "./words.js";

const TOOLS = { pens: "Pens", masks: "Masks", lens: "Lens", cows: "Cows" };
const PREVIEW_PAUSE_MS = 150;
const CONFLICT = "Not saved: somebody has changed this set-up since you opened it. Their changes are now shown with yours. Check them, and save again.";

const pasteView = (camera, { reason, yaml }) => [
  h("p.warning", { role: "alert" }, `Not saved: ${reason}. Paste this under the camera ${camera}:`),
  h("pre", {}, yaml),
];

function modelCard(barn, path, { current, versions }) {
  const card = h("section.card");
  const inUse = versions.find(({ id }) => id === current);
  const rollBack = (to) => async () =>
    card.replaceWith(modelCard(barn, path, await send("POST", `${path}/models/rollback`, { to })));
  return put(card,
    h("h3", {}, "What it has learnt"),
    soft(inUse
      ? `A model from your verdicts, made ${when(barn, inUse.created_at)}. ${inUse.card.summary ?? ""}`
      : "It uses the model that came with Byre. Verdicts under Review teach it this barn."),
    inUse && h(".row.fill", {},
      button("Back one model", rollBack(null), "small"),
      button("Back to the original", rollBack("shipped"), "small")));
}

/** Draws the scene on the server, one request at a time, ending with the latest. */
function livePreview(path, scene) {
  const image = h("img.preview", { alt: "The scene on the snapshot, above the picture that Byre analyses" });
  const element = h(".stack");
  let [timer, queue] = [0, Promise.resolve()];
  async function draw() {
    try {
      await showBlob(image, await blob(`${path}/preview`, scene));
      put(element, h("h2", {}, "Preview"), image,
        scene.floor && soft("Outlines should lie on the fences, and a yellow bar be as long as a cow there."));
    } catch (error) {
      put(element, h("p.warning", {}, error.message));
    }
  }
  function update() {
    clearTimeout(timer);
    timer = setTimeout(() => (queue = queue.then(draw)), PREVIEW_PAUSE_MS);
  }
  return { element, update };
}

/** The camera's picture in the sketch. `update` says whether there was a newer one. */
function liveSnapshot(barn, camera, sketch) {
  const caption = soft();
  let shown;
  async function update(isWanted = () => true) {
    const latest = await fetchStill(barn, camera);
    if (latest.version === shown?.version || !isWanted()) return false;
    shown = latest;
    await sketch.show(latest.picture);
    put(caption, latest.caption);
    return true;
  }
  return { caption, update, picture: () => shown.picture };
}

async function storedScene(path) {
  const answer = await request("GET", `${path}/scene`);
  return { scene: await answer.json(), version: answer.headers.get("ETag") };
}

export async function setupPage(page, barn, camera) {
  const path = `/cameras/${barn}/${camera}`;
  const [choice, panel, outcome, unsaved] = [h("div"), h("section.card"), h(".stack"), soft("Your changes are not saved yet.")];
  const scene = {};
  const preview = livePreview(path, scene);
  const sketch = new Sketch({
    tapped: (...where) => (tools[chosen].tapped(...where), redraw()),
    changed: () => (tools[chosen].moved?.(), redraw()),
  });
  const snapshot = liveSnapshot(barn, camera, sketch);
  let [stored, finder, models, me, { items: cameras }] = await Promise.all([
    storedScene(path), finderPanel(barn, camera), get(`${path}/models`), get("/me"), get("/cameras", { barn }), snapshot.update(),
  ]);
  session.me = me;
  const wholePicture = wholePictureField(cameras, camera);
  const check = (body) => request("PUT", `${path}/scene`, { body, query: { dry_run: true } });
  const bench = { barn, path, scene, sketch, snapshot, check, redraw, resketch };
  const tools = { cows: cowTool(bench, finder) };
  let chosen = "pens";

  function startFrom(shown) {
    Object.assign(scene, structuredClone(shown));
    Object.assign(tools, { pens: outlineTool(bench, "pens"), masks: outlineTool(bench, "masks"), lens: lensTool(bench) });
    redraw();
  }

  /** All but the panel, in which someone may be typing. */
  function resketch() {
    const outlines = ["pens", "masks"].flatMap((name) => (name === chosen ? [] : tools[name].shapes()));
    sketch.draw([...outlines, ...tools[chosen].shapes().map((shape) => ({ ...shape, editable: !shape.fixed }))]);
    unsaved.hidden = JSON.stringify(scene) === JSON.stringify(stored.scene) && !Object.values(tools).some((tool) => tool.isUnfinished());
    preview.element.hidden = chosen !== "lens";
    if (chosen === "lens") preview.update();
  }

  function redraw() {
    const hasNoPens = chosen === "pens" && !scene.pens.length && !stored.scene.pens.length;
    put(choice, tabs(TOOLS, chosen, (name) => ((chosen = name), redraw())));
    put(panel, tools[chosen].panel(), hasNoPens && wholePicture);
    resketch();
  }

  async function takeInTheirs() {
    const [base, theirs] = [stored.scene, await storedScene(path)];
    [stored, session.me] = [theirs, await get("/me")];
    startFrom(mergedScene(base, scene, theirs.scene));
    throw new Error(CONFLICT);
  }

  async function save() {
    put(outcome);
    const notes = [];
    for (const tool of Object.values(tools)) notes.push(...((await tool.finish()) ?? []));
    const answer = await request("PUT", `${path}/scene`, { body: scene, headers: { "If-Match": stored.version } })
      .catch((error) => (error instanceof Conflict ? takeInTheirs() : Promise.reject(error)));
    const result = await answer.json();
    put(outcome, [...notes, ...result.notes].map((note) => warning(note)), !result.saved && pasteView(camera, result));
    if (!result.saved) return outcome.scrollIntoView({ block: "center" });
    stored = { scene: result.scene, version: answer.headers.get("ETag") };
    session.me = await get("/me");
    startFrom(stored.scene);
    toast(["Saved. The camera uses it now.", ...result.notes].join(" "), { stays: result.notes.length > 0 });
  }

  /** What was drawn while the answer is on its way would be lost. */
  async function saveUndisturbed() {
    workbench.inert = true;
    await save().finally(() => (workbench.inert = false));
  }

  async function keepUp() {
    await finder.update();
    if (await snapshot.update(() => !tools.cows.hasMarks()) && chosen === "lens") preview.update();
  }

  const workbench = h(".columns", {},
    h(".stack.snapshot", {}, sketch.element, snapshot.caption),
    h(".stack", {}, panel, preview.element, outcome, unsaved, button("Save set-up", saveUndisturbed, "primary"),
      modelCard(barn, path, models)));
  startFrom(stored.scene);
  if (scene.floor) put(outcome, (await (await check(scene)).json()).notes.map((note) => warning(note)));
  return h(".stack", {}, h("h1", {}, `Set up ${cameraPlace(barn, camera)}`), keepFresh(page, keepUp), choice, workbench);
}

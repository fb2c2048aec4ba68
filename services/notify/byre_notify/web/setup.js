// Setting a camera up on its snapshot.
import { blob, get, send } from "./api.js";
import { button, h, put, showBlob, soft, tabs, toast } from "./dom.js";
import { Sketch } from "./sketch.js";
import { cowTool, lensTool, outlineTool } from "./tools.js";
import { cameraPlace, when } from "./words.js";

const TOOLS = { pens: "Pens", masks: "Masks", lens: "Lens", cows: "Cows" };
const PREVIEW_PAUSE_MS = 150;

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

export async function setupPage(_page, barn, camera) {
  const path = `/cameras/${barn}/${camera}`;
  const [scene, still, marks, models] = await Promise.all([
    get(`${path}/scene`), blob(`${path}/still`), get(`${path}/marks`), get(`${path}/models`),
  ]);
  const [choice, panel, outcome] = [h("div"), h("section.card"), h(".stack", { hidden: true })];
  const preview = livePreview(path, scene);
  let chosen = "pens";
  const sketch = new Sketch({
    tapped: (point) => (tools[chosen].tapped(point), redraw()),
    changed: () => (tools[chosen].moved?.(), redraw()),
  });
  const bench = { camera, path, scene, sketch, preview, redraw };
  const tools = {
    pens: outlineTool(bench, "pens"),
    masks: outlineTool(bench, "masks"),
    lens: lensTool(bench),
    cows: cowTool(bench, still, marks.pictures),
  };

  function redraw() {
    put(choice, tabs(TOOLS, chosen, (name) => ((chosen = name), redraw())));
    const outlines = ["pens", "masks"].flatMap((name) => (name === chosen ? [] : tools[name].shapes()));
    sketch.draw([...outlines, ...tools[chosen].shapes().map((shape) => ({ ...shape, editable: true }))]);
    put(panel, tools[chosen].panel());
    preview.element.hidden = chosen !== "lens";
    if (chosen === "lens") preview.update();
  }

  async function save() {
    for (const tool of Object.values(tools)) await tool.finish?.();
    redraw();
    const { saved, reason, yaml } = await send("PUT", `${path}/scene`, scene);
    outcome.hidden = saved;
    if (saved) return toast("Saved. The camera uses it now.");
    put(outcome,
      h("p.warning", { role: "alert" }, `Not saved: ${reason}. Paste this under the camera ${camera}:`),
      h("pre", {}, yaml));
  }

  await sketch.show(still);
  redraw();
  return h(".stack", {},
    h("h1", {}, `Set up ${cameraPlace(barn, camera)}`),
    choice,
    h(".columns", {},
      sketch.element,
      h(".stack", {}, panel, preview.element, button("Save set-up", save, "primary"), outcome,
        modelCard(barn, path, models))));
}

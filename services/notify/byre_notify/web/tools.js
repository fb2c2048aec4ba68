// The tools of camera set-up. Each takes taps, and gives shapes to draw and a panel of controls.
import { blob, download, send } from "./api.js";
import { button, field, h, soft, tabs, toast } from "./dom.js";
import { count } from "./words.js";

const HELP = {
  pens: "Tap around a pen's floor, corner by corner. With no pens, the whole picture is watched.",
  masks: "Tap around whatever moves and is no cow: a fan, a brush, a clock, a road.",
};
const SNAPSHOTS_NEEDED = 3;

const undoButton = (points, redraw) =>
  button("Undo a point", () => (points.pop(), redraw()), "small", { disabled: !points.length });

export function outlineTool({ scene, redraw }, kind) {
  const [list, isPen, draft] = [scene[kind], kind === "pens", []];
  const name = h("input", { maxlength: 64, autocapitalize: "none" });
  const nameOf = (item, index) => (isPen ? item.id : `mask ${index + 1}`);

  function finish() {
    if (!draft.length) return;
    if (draft.length < 3) throw new Error("An outline needs three corners. Add some, or undo it.");
    // A pen's name goes into addresses and file names.
    const typed = name.value.trim().normalize("NFD").replace(/\p{M}/gu, "");
    const id = typed.replace(/\s+/g, "-") || `pen-${list.length + 1}`;
    if (isPen && !/^[a-z0-9][\w.-]*$/i.test(id)) throw new Error("Name the pen with a to z, digits and spaces.");
    if (isPen && list.some((pen) => pen.id === id)) throw new Error(`There is a pen called ${id} already.`);
    const polygon = draft.splice(0);
    list.push(isPen ? { id, polygon } : polygon);
    name.value = "";
  }

  return {
    finish,
    tapped: (point) => draft.push(point),
    shapes: () => [
      ...list.map((item, index) => ({ kind, points: item.polygon ?? item, label: nameOf(item, index) })),
      { kind, points: draft },
    ],
    panel: () => [
      soft(HELP[kind], " Drag a corner to move it."),
      isPen && field("Name of the pen", name),
      h(".row.fill", {},
        undoButton(draft, redraw),
        button(isPen ? "Add pen" : "Add mask", () => (finish(), redraw()), "small.yes", { disabled: draft.length < 3 })),
      list.map((item, index) => h(".row.spread", {},
        h("h3", {}, nameOf(item, index)),
        button("Remove", () => (list.splice(index, 1), redraw()), "small"))),
    ],
  };
}

export function lensTool({ path, scene, preview, redraw }) {
  const corners = scene.floor?.corners ?? [];
  const sides = [0, 1].map((side) =>
    h("input", { inputmode: "decimal", value: scene.floor?.size_m[side], oninput: () => (stale = true) }));
  let [notes, measured, stale] = [[], scene.lens, false];
  const bend = h("input", {
    type: "range", min: -0.4, max: 0.4, step: 0.005, value: 0,
    oninput() {
      const scaled = (focal) => Number((focal * Math.exp(-bend.value)).toFixed(2));
      scene.lens = { ...measured, fx: scaled(measured.fx), fy: scaled(measured.fy) };
      preview.update();
    },
  });

  async function measure() {
    const size_m = sides.map((input) => Number(input.value.replace(",", ".")));
    if (corners.length < 4) throw new Error("Under Lens, tap all four corners, or clear them.");
    if (!size_m.every((side) => side >= 1)) throw new Error("Under Lens, give the length and width in metres.");
    const found = await send("POST", `${path}/lens`, { corners, size_m });
    ({ lens: scene.lens, floor: scene.floor } = found.scene);
    [notes, measured, stale, bend.value] = [found.notes, scene.lens, false, 0];
    redraw();
  }

  function clear() {
    corners.length = 0;
    [scene.lens, scene.floor, measured, notes, stale] = [null, null, null, [], false];
    redraw();
  }

  return {
    finish: () => stale && corners.length > 0 && measure(),
    tapped: (point) => corners.length < 4 && (stale = corners.push(point) > 0),
    moved: () => scene.floor && (scene.floor = { ...scene.floor, corners }),
    shapes: () => [{ kind: "lens", points: corners }],
    panel: () => [
      soft("For a fisheye, or for true distances: tap the four corners of a rectangle on the floor, in order, and give its size."),
      h(".row.fill", {}, field("Length, m", sides[0]), field("Width, m", sides[1])),
      h(".row.fill", {},
        button("Clear", clear, "small"),
        button("Measure", measure, "small.yes", { disabled: corners.length < 4 })),
      notes.map((note) => h("p.warning", {}, note)),
      measured && field("Bend of the lens", bend),
    ],
  };
}

export function cowTool({ camera, path, sketch, redraw }, still, kept) {
  const cows = [];
  let [posture, keptStill] = ["standing", null];

  const base64 = (picture) => new Promise((resolve) => {
    const reader = new FileReader();
    reader.onload = () => resolve(reader.result.split(",")[1]);
    reader.readAsDataURL(picture);
  });

  async function keep() {
    const [[width, height], jpeg] = [sketch.size, await base64(still)];
    if (jpeg === keptStill) throw new Error("This snapshot is kept already. Take a new one later.");
    const marks = cows.map(({ point: [x, y], posture }) =>
      ({ x: Math.round(x * width), y: Math.round(y * height), posture }));
    ({ pictures: kept } = await send("POST", `${path}/marks`, { jpeg, cows: marks }));
    keptStill = jpeg;
    toast("Kept. Mark another snapshot when the cows have moved.");
    await takeNew();
  }

  async function takeNew() {
    still = await blob(`${path}/still`);
    await sketch.show(still);
    cows.length = 0;
    redraw();
  }

  async function forget() {
    if (!confirm("Forget all the snapshots that you have marked?")) return;
    await send("DELETE", `${path}/marks`);
    [kept, keptStill] = [0, null];
    redraw();
  }

  return {
    tapped: (point) => cows.push({ point, posture }),
    shapes: () => cows.map((cow) => ({ kind: cow.posture, points: [cow.point], loose: true })),
    panel: () => [
      soft("Tap every cow in the pen once, mid-body. Three snapshots teach Byre to find the cows here."),
      tabs({ standing: "Standing", lying: "Lying" }, posture, (name) => ((posture = name), redraw())),
      h(".row.fill", {},
        undoButton(cows, redraw),
        button(`Keep ${count(cows.length, "cow")}`, keep, "small.yes", { disabled: !cows.length })),
      soft(`${count(kept, "snapshot")} marked`),
      h(".row.fill", {},
        button("New snapshot", takeNew, "small"),
        kept > 0 && button("Start over", forget, "small")),
      kept >= SNAPSHOTS_NEEDED && [
        button("Download the marks", () => download(`${path}/marks.zip`, {}, `${camera}-marks.zip`)),
        soft("Then run this where the camera is analysed:"),
        h("pre", {}, `byre train finder ${camera}-marks.zip \\\n  --config byre.yaml --camera ${camera} \\\n  --out ${camera}-finder.npz`),
        soft("and add this under the camera in byre.yaml:"),
        h("pre", {}, `tracking: {finder: ${camera}-finder.npz}`),
      ],
    ],
  };
}

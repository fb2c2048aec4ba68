// Marking the cows in snapshots, from which the finder is fitted.
import { send } from "./api.js";
import { button, h, soft, tabs, toast } from "./dom.js";
import { undoButton } from "./sketch.js";
import { count } from "./words.js";

const base64 = (picture) => new Promise((resolve) => {
  const reader = new FileReader();
  reader.onload = () => resolve(reader.result.split(",")[1]);
  reader.readAsDataURL(picture);
});

/** Marks stay on their snapshot until another is asked for, so they can be corrected and kept again. */
export function cowTool({ path, sketch, snapshot, redraw }, finder) {
  const cows = [];
  let [posture, keptAs] = ["standing", "[]"];
  const isUnfinished = () => cows.length > 0 && JSON.stringify(cows) !== keptAs;

  async function keep() {
    if (!isUnfinished()) return;
    const [[width, height], marked] = [sketch.size, JSON.stringify(cows)];
    const marks = cows.map(({ point: [x, y], posture }) => ({ x: Math.round(x * width), y: Math.round(y * height), posture }));
    await send("POST", `${path}/marks`, { jpeg: await base64(snapshot.picture()), cows: marks });
    keptAs = marked;
    await finder.update();
    redraw();
  }

  async function next() {
    if (isUnfinished() && !confirm("Leave this snapshot without keeping its marks?")) return;
    if (!(await snapshot.update())) return toast("There is no newer picture yet. A camera that is watching sends one each minute.");
    [cows.length, keptAs] = [0, "[]"];
    redraw();
  }

  async function forget() {
    if (!confirm("Forget all the snapshots that you have marked?")) return;
    await send("DELETE", `${path}/marks`);
    [cows.length, keptAs] = [0, "[]"];
    await finder.update();
    redraw();
  }

  const keepAndSay = () => keep().then(() => toast("Kept. Take a new snapshot when the cows have moved."));
  return {
    isUnfinished,
    finish: keep,
    hasMarks: () => cows.length > 0,
    tapped: (point, onMark) => onMark || cows.push({ point, posture }),
    shapes: () => cows.map((cow) => ({ kind: cow.posture, points: [cow.point], loose: true })),
    panel: () => [
      soft("Tap every cow in the pens once, mid-body. Three snapshots, best from different times of day, teach Byre to find the cows here."),
      tabs({ standing: "Standing", lying: "Lying" }, posture, (name) => ((posture = name), redraw())),
      h(".row.fill", {},
        undoButton(cows, redraw),
        button(`Keep ${count(cows.length, "cow")}`, keepAndSay, "small.yes", { disabled: !isUnfinished() })),
      h(".row.fill", {},
        button("New snapshot", next, "small"),
        finder.snapshots() > 0 && button("Start over", forget, "small")),
      finder.element,
    ],
  };
}

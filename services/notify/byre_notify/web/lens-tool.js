// Measuring the lens and the floor from a rectangle, and correcting the bend by eye.
import { send } from "./api.js";
import { button, field, h, soft, warning } from "./dom.js";

/** The bend is the logarithm of the picture's width over the focal length, so a saved one shows again. */
const BEND = { min: -0.5, max: 2, step: 0.01 };
const bendOf = ({ fx, size: [width] }) => Math.log(width / fx);

export function lensTool({ path, scene, redraw, resketch }) {
  const corners = scene.floor?.corners ?? [];
  let [notes, stale] = [[], false];
  const sides = [0, 1].map((side) =>
    h("input", { inputmode: "decimal", value: scene.floor?.size_m[side], oninput: () => ((stale = true), resketch()) }));
  const slider = h("input", { type: "range", ...BEND, "aria-label": "Bend of the lens", oninput: () => bendTo(slider.valueAsNumber) });

  function bendTo(bend) {
    const { fx, fy } = scene.lens;
    const scaled = (focal) => Number((focal * Math.exp(bendOf(scene.lens) - bend)).toFixed(2));
    scene.lens = { ...scene.lens, fx: scaled(fx), fy: scaled(fy) };
    slider.value = bend;
    resketch();
  }

  /** With a `lens`, only the floor is measured again. */
  async function measure(lens) {
    const size_m = sides.map((input) => Number(input.value.replace(",", ".")));
    if (corners.length < 4) throw new Error("Under Lens, tap all four corners, or tap Clear.");
    if (!size_m.every((side) => side >= 1)) throw new Error("Under Lens, give the length and width in metres.");
    const found = await send("POST", `${path}/lens`, { corners, size_m, lens });
    [scene.lens, scene.floor] = [found.scene.lens, { ...found.scene.floor, corners }];
    [notes, stale] = [found.notes, false];
    redraw();
    return notes;
  }

  function clear() {
    [corners.length, sides[0].value, sides[1].value] = [0, "", ""];
    [scene.lens, scene.floor, notes, stale] = [null, null, [], false];
    redraw();
  }

  function bendControls() {
    slider.value = bendOf(scene.lens);
    const nudge = (text, sign) => button(text, () => bendTo(bendOf(scene.lens) + sign * BEND.step), "small");
    return [field("Bend of the lens", slider), h(".row.fill", {}, nudge("Less bend", -1), nudge("More bend", 1))];
  }

  const isUnfinished = () => stale && (corners.length > 0 || sides.some((input) => input.value));
  return {
    isUnfinished,
    finish: () => (isUnfinished() ? measure(scene.lens) : []),
    tapped: (point) => corners.length < 4 && (stale = corners.push(point) > 0),
    moved: () => (stale = true),
    shapes: () => [{ kind: "lens", points: corners }],
    panel: () => [
      soft("For a fisheye, or for true distances: tap the four corners of any rectangle on the floor, in order, and give its size."),
      h(".row.fill", {}, field("Length, m", sides[0]), field("Width, m", sides[1])),
      h(".row.fill", {},
        button("Clear", clear, "small"),
        button("Measure", () => measure(null), "small.yes", { disabled: corners.length < 4 })),
      notes.map((note) => warning(note)),
      scene.lens && bendControls(),
    ],
  };
}

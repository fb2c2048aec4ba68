// Drawing pens or masks. Like each tool, it takes taps, and gives shapes to draw and a panel of controls.
import { button, field, h, hideToast, soft } from "./dom.js";
import { undoButton } from "./sketch.js";
import { penName } from "./words.js";

const HELP = {
  pens: "Tap around a pen's floor, corner by corner. A pen that two cameras see gets the same name in both.",
  masks: "Tap around whatever moves and is no cow: a fan, a brush, a clock, a road.",
};
const LONGEST_NAME = 80;

export function outlineTool({ barn, scene, check, redraw, resketch }, kind) {
  const [list, isPen, draft] = [scene[kind], kind === "pens", []];
  const newName = h("input", { maxlength: LONGEST_NAME });
  const unnamed = (pen) => (pen.id ? penName(barn, pen.id) : "New pen");
  const labelOf = (item, index) => (isPen ? item.name ?? unnamed(item) : `Mask ${index + 1}`);

  async function finish() {
    const name = newName.value.trim() || null;
    if (!draft.length && name) throw new Error(`Tap around the pen ${name}, or clear its name.`);
    if (!draft.length) return;
    if (draft.length < 3) throw new Error("An outline needs three corners. Add some, or undo it.");
    const item = isPen ? { name, polygon: [...draft] } : [...draft];
    await check({ ...scene, [kind]: [...list, item] });
    hideToast(); // it may hold the refusal of an earlier try
    list.push(item);
    [draft.length, newName.value] = [0, ""];
    redraw();
  }

  const nameInput = (pen, index) => h("input", {
    value: pen.name, placeholder: unnamed(pen), maxlength: LONGEST_NAME, "aria-label": `Name of pen ${index + 1}`,
    oninput: ({ target }) => ((pen.name = target.value.trim() || null), resketch()),
  });

  return {
    finish,
    isUnfinished: () => draft.length > 0,
    // People close an outline by tapping its first corner again.
    tapped: (point, onCorner) => draft.includes(onCorner) || draft.push(point),
    shapes: () => [
      ...list.map((item, index) => ({ kind, points: item.polygon ?? item, label: labelOf(item, index), fixed: draft.length > 0 })),
      { kind, points: draft },
    ],
    panel: () => [
      soft(HELP[kind], " Drag a corner to move it."),
      isPen && field("Name of the new pen", newName),
      h(".row.fill", {},
        undoButton(draft, redraw),
        button(isPen ? "Add pen" : "Add mask", finish, "small.yes", { disabled: draft.length < 3 })),
      list.map((item, index) => h(".row.entry", {},
        isPen ? nameInput(item, index) : h("p", {}, labelOf(item, index)),
        button("Remove", () => (list.splice(index, 1), redraw()), "small"))),
    ],
  };
}

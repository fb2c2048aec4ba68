// What was changed on this device, laid over what another has saved meanwhile.

const same = (a, b) => JSON.stringify(a) === JSON.stringify(b);
const without = (list, others) => list.filter((item) => !others.some((other) => same(item, other)));

function mergedList(base, mine, theirs) {
  const [gone, added] = [without(base, mine), without(without(mine, base), theirs)];
  const isReplaced = ({ id }) => id && added.some((item) => item.id === id);
  return [...without(theirs, gone).filter((item) => !isReplaced(item)), ...added];
}

/** `base` is the scene as both began with it. */
export function mergedScene(base, mine, theirs) {
  const { lens, floor } = same([base.lens, base.floor], [mine.lens, mine.floor]) ? theirs : mine;
  const [pens, masks] = ["pens", "masks"].map((kind) => mergedList(base[kind], mine[kind], theirs[kind]));
  return { ...theirs, lens, floor, pens, masks };
}

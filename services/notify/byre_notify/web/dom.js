// Elements are built from nodes and text, never from markup, so a user's words stay words.

function fill(element, properties, children) {
  for (const [name, value] of Object.entries(properties ?? {})) {
    if (name.startsWith("on")) element.addEventListener(name.slice(2), value);
    else if (name === "style") Object.assign(element.style, value);
    else if (name.startsWith("aria-") && value != null) element.setAttribute(name, value);
    else if (value || value === 0) element.setAttribute(name, value === true ? "" : value);
  }
  return put(element, children);
}

/** Replaces an element's children. Lists are flattened; false, null and "" are left out. */
export function put(element, ...children) {
  element.replaceChildren(...children.flat(Infinity).filter(Boolean));
  return element;
}

/** `h("a.card", {href}, "text")` */
export function h(selector, properties, ...children) {
  const [tag, ...classes] = selector.split(".");
  const element = document.createElement(tag || "div");
  element.classList.add(...classes.filter(Boolean));
  return fill(element, properties, children);
}

export function svg(tag, properties, ...children) {
  return fill(document.createElementNS("http://www.w3.org/2000/svg", tag), properties, children);
}

const TOAST_MS = 6000;
let toastTimer;

export const hideToast = () => (document.querySelector("#toast").hidden = true);

/** One that `stays` is shown until it is closed, or the page is left. */
export function toast(text, { action, stays = Boolean(action), problem = false } = {}) {
  const box = put(document.querySelector("#toast"),
    h("p", {}, text), action, stays && button("✕", hideToast, "close", { "aria-label": "Close" }));
  box.hidden = false;
  box.classList.toggle("problem", problem);
  clearTimeout(toastTimer);
  if (!stays) toastTimer = setTimeout(hideToast, TOAST_MS);
}

/** A handler that shows its failure, and ignores a second tap while it is at work. */
export function acting(action) {
  let busy = false;
  return async (event) => {
    event?.preventDefault();
    if (busy) return;
    busy = true;
    try {
      await action(event);
    } catch (error) {
      toast(error.message, { stays: true, problem: true });
    }
    busy = false;
  };
}

export const button = (text, action, classes = "", properties = {}) =>
  h(`button.${classes}`, { type: "button", onclick: acting(action), ...properties }, text);

export const field = (text, control) => h("label", {}, text, control);
export const soft = (...text) => h("p.soft", {}, text);
export const empty = (text) => h("p.empty", {}, text);
export const warning = (...text) => h("p.warning", {}, text);
export const more = (summary, ...children) => h("details", {}, h("summary", {}, summary), h(".stack", {}, children));
export const percent = (share) => `${Math.min(Math.max(share, 0), 1) * 100}%`;

/** `choices` maps each value to its label. */
export const tabs = (choices, chosen, choose) =>
  h(".row.fill.tabs", {}, Object.entries(choices).map(([value, text]) =>
    button(text, () => choose(value), "small", { "aria-pressed": value === chosen })));

export function select(choices, chosen, choose, name) {
  const options = choices.map(([value, text]) => h("option", { selected: value === chosen }, text));
  const onchange = ({ target }) => choose(choices[target.selectedIndex][0]);
  return h("select", { onchange, "aria-label": name }, options);
}

export const STATES = {
  suspected: "Suspected", in_heat: "In heat", inseminated: "Inseminated", rejected: "Not a heat",
  unreviewed: "To review", near_miss: "Near miss", right: "A mount", wrong: "Not a mount",
  open: "Open", just_calved: "Just calved", pregnant: "Pregnant", do_not_breed: "Do not breed", gone: "Gone",
  watching: "Watching", starting: "Starting", offline: "Offline", frozen: "Frozen", blind: "Blind",
  stalled: "Stalled", moving: "Moving", patchy: "Patchy", not_installed: "Not installed",
};

export const badge = (state) => h(`span.badge.${state}`, {}, STATES[state]);

/** An image of a blob, whose address is given up once it has loaded. */
export function showBlob(image, blob) {
  const url = URL.createObjectURL(blob);
  image.src = url;
  return image.decode().finally(() => URL.revokeObjectURL(url));
}

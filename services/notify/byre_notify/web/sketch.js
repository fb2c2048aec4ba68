// A snapshot to draw on: a tap adds a point, and a drag moves one. Points are fractions of it.
import { button, h, put, showBlob, svg } from "./dom.js";

/** On the screen, in CSS pixels: two radii, and how far a finger strays in what is still a tap. */
const [DOT, GRIP, STRAY] = [6, 18, 12];

export const undoButton = (points, redraw) =>
  button("Undo a point", () => (points.pop(), redraw()), "small", { disabled: !points.length });

export class Sketch {
  #image = h("img", { alt: "The camera's picture" });
  #canvas = svg("svg", { "aria-label": "Drawing area" });
  #shapes = [];
  /** While a finger is down: where it began, whether it has `moved`, and the corner that it has `held`. */
  #press = null;
  element = h(".screen", {}, this.#image, this.#canvas);

  /** `tapped` is given the place, and the point that is there already, if any. */
  constructor({ tapped, changed }) {
    const on = (name, handler, options) => this.#canvas.addEventListener(name, handler, options);
    // A finger on a point moves it; anywhere else it scrolls the page.
    on("touchmove", (event) => this.#press?.held && event.preventDefault(), { passive: false });
    on("pointerdown", (event) => (this.#press = event.isPrimary && !event.button ? { began: event } : null), { capture: true });
    on("pointermove", (event) => this.#press && this.#follow(event));
    const release = (event) => {
      const press = this.#press;
      this.#press = null;
      if (press?.moved && press.held) changed();
      else if (press && !press.moved && event.type === "pointerup") tapped(this.#at(press.began), press.onPoint);
    };
    on("pointerup", release);
    on("pointercancel", release);
    new ResizeObserver(() => this.draw()).observe(this.element);
  }

  #follow(event) {
    const { began, held } = this.#press;
    this.#press.moved ||= Math.hypot(event.clientX - began.clientX, event.clientY - began.clientY) > STRAY;
    if (!held || !this.#press.moved) return;
    held.point.splice(0, 2, ...this.#at(event));
    const [cx, cy] = this.#pixels(held.point);
    for (const circle of held.dot.children) circle.setAttribute("cx", cx), circle.setAttribute("cy", cy);
    held.outline?.setAttribute("points", held.points.map((point) => this.#pixels(point)).join(" "));
  }

  #hold(event, held) {
    if (!this.#press) return;
    Object.assign(this.#press, { held, onPoint: event.target.matches(".handle") ? held.point : null });
    this.#canvas.setPointerCapture(event.pointerId);
  }

  get size() {
    return [this.#image.naturalWidth, this.#image.naturalHeight];
  }

  async show(picture) {
    await showBlob(this.#image, picture);
    this.#canvas.setAttribute("viewBox", `0 0 ${this.size.join(" ")}`);
  }

  /** Each shape has a `kind` and `points`, and may have a `label`, or be `editable` or `loose`. */
  draw(shapes = this.#shapes) {
    this.#shapes = shapes;
    const scale = this.size[0] / (this.element.clientWidth || this.size[0]);
    put(this.#canvas, shapes.map((shape) => this.#shape(shape, scale)));
  }

  #shape({ kind, points, label, editable, loose }, scale) {
    const pixels = points.map((point) => this.#pixels(point));
    const middle = (axis) => pixels.reduce((sum, pixel) => sum + pixel[axis], 0) / pixels.length;
    const outline = loose ? null : svg("polygon", { class: "shape", points: pixels.join(" ") });
    const dots = points.map((point, index) => {
      const [cx, cy] = pixels[index];
      const dot = svg("g", { onpointerdown: (event) => this.#hold(event, { point, dot, outline, points }) },
        svg("circle", { class: "grip", cx, cy, r: GRIP * scale }),
        svg("circle", { class: "handle", cx, cy, r: DOT * scale }));
      return dot;
    });
    return svg("g", { class: kind },
      outline,
      label && svg("text", { x: middle(0), y: middle(1), "font-size": 15 * scale }, label),
      editable && dots);
  }

  #pixels([x, y]) {
    return [x * this.size[0], y * this.size[1]];
  }

  #at({ clientX, clientY }) {
    const { left, top, width, height } = this.#canvas.getBoundingClientRect();
    const shares = [(clientX - left) / width, (clientY - top) / height];
    return shares.map((share) => Number(Math.min(Math.max(share, 0), 1).toFixed(4)));
  }
}

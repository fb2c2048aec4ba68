// A snapshot to draw on: a tap adds a point, and a drag moves one. Points are fractions of it.
import { h, put, showBlob, svg } from "./dom.js";

/** Radii on the screen, in CSS pixels. */
const [DOT, GRIP] = [6, 18];

export class Sketch {
  #image = h("img", { alt: "The camera's picture" });
  #canvas = svg("svg", { "aria-label": "Drawing area" });
  #shapes = [];
  #dragged = null;
  #moved = false;
  element = h(".screen", {}, this.#image, this.#canvas);

  constructor({ tapped, changed }) {
    const on = (name, handler, options) => this.#canvas.addEventListener(name, handler, options);
    // A finger on a point moves it; anywhere else it scrolls the page.
    on("touchmove", (event) => this.#dragged && event.preventDefault(), { passive: false });
    on("pointerdown", () => ([this.#dragged, this.#moved] = [null, false]), { capture: true });
    on("pointermove", (event) => {
      if (!this.#dragged || !event.buttons) return;
      this.#moved = true;
      const { point, dot } = this.#dragged;
      point.splice(0, 2, ...this.#at(event));
      const [cx, cy] = this.#pixels(point);
      for (const circle of dot.children) circle.setAttribute("cx", cx), circle.setAttribute("cy", cy);
      this.#dragged.outline?.setAttribute("points", this.#dragged.points.map((p) => this.#pixels(p)).join(" "));
    });
    on("pointerup", () => this.#moved && changed());
    on("click", (event) => this.#moved || tapped(this.#at(event)));
    new ResizeObserver(() => this.draw()).observe(this.element);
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
      const dot = svg("g", { onpointerdown: () => (this.#dragged = { point, dot, outline, points }) },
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

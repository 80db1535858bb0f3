// A zoomable frame on which the user clicks points, moves them, or drags a box.

import { Surface, button, clamp, element, icon, keptAlive, setText } from "./dom.js";
import { arrange } from "./layout.js";
import { BACKDROP, circle, strokeClearly, tag } from "./paint.js";
import { drawShape } from "./shapes.js";
import { SharpCrop } from "./sharp.js";
import { drawOverview } from "./stage.js";
import { Viewport } from "./viewport.js";

const CLOSEST = 12;
const DOUBLE_CLICK_MS = 500;
const GRAB_PIXELS = 10;
const HINTS = { point: "Scroll to zoom, drag to pan.", box: "Scroll to zoom, Shift-drag to pan." };

class Still {
  #whole = new Image();
  #request = 0;
  #lastClick = null;

  constructor() {
    this.surface = new Surface(() => this.draw(), { alpha: false });
    this.view = new Viewport(this.surface);
    this.sharp = new SharpCrop(() => this.redraw());
    this.notice = element("div", "notice");
    this.badges = element("div", "badges");
    this.panel = element("div", "panel", this.surface.canvas, this.badges, element("div", "spinner"), this.notice);
    this.panels = element("div", "panels", this.panel);
    this.prompt = element("strong");
    this.hint = element("span", "muted hint");
    this.zoom = button("zoom", "Show the whole picture", () => this.#zoomBy(0));
    const bar = element(
      "div",
      "row",
      this.prompt,
      this.hint,
      button("icon", "Zoom out", () => this.#zoomBy(0.5), icon("minus")),
      this.zoom,
      button("icon", "Zoom in", () => this.#zoomBy(2), icon("plus")),
    );
    this.root = element("div", "tl-frame tl-still", this.panels, element("div", "deck", bar));
    this.#whole.addEventListener("load", () => this.redraw());
    this.view.listen({
      wheel: () => true,
      onMove: () => this.redraw(),
      onClick: (pointer, event) => this.#click(pointer, event),
      onGrab: (pointer, event) => (event.shiftKey || event.button ? null : this.#grab(pointer)),
    });
    new ResizeObserver(() => requestAnimationFrame(() => this.#arrange())).observe(this.root);
  }

  update({ data, setTriggerValue }) {
    const address = `${data.url}/stills/${data.frame}.jpg`;
    if (address !== this.address) this.#whole.src = `${address}?width=1920`;
    Object.assign(this, { data, address, pins: structuredClone(data.pins), box: data.box });
    this.send = (pick) => setTriggerValue("pick", pick);
    this.view.setWorld({ left: 0, top: 0, width: data.width, height: data.height }, CLOSEST);
    this.badges.replaceChildren(...(data.simulated ? [element("span", "badge", "Simulated")] : []));
    setText(this.prompt, data.prompt);
    setText(this.hint, HINTS[data.mode]);
    this.#arrange();
    this.redraw();
  }

  destroy() {
    this.sharp.cancel();
    cancelAnimationFrame(this.#request);
  }

  redraw() {
    this.#request ||= requestAnimationFrame(() => this.draw());
  }

  draw() {
    this.#request = 0;
    const { view, data } = this;
    if (!this.surface.width) return;
    view.settle();
    const context = this.surface.begin(BACKDROP);
    const loaded = this.#whole.complete && this.#whole.naturalWidth > 0;
    if (loaded) context.drawImage(this.#whole, view.x(0), view.y(0), data.width * view.scale, data.height * view.scale);
    this.root.dataset.sharp = this.sharp.draw(context, view, data.url, data.frame);
    for (const shape of data.shapes) drawShape(context, view, shape, shape.points);
    for (const pin of this.pins) this.#drawPin(context, pin);
    if (this.box) {
      const [left, top, width, height] = this.box;
      context.beginPath();
      context.rect(view.x(left), view.y(top), width * view.scale, height * view.scale);
      strokeClearly(context, data.colour, 2);
    }
    drawOverview(context, view);
    this.panel.classList.toggle("waiting", !loaded && !this.sharp.problem);
    setText(this.notice, this.sharp.problem ?? "");
    setText(this.zoom, view.zoom > 1 ? `${view.zoom.toFixed(1)}×` : "Fit");
  }

  /** The middle is left clear, so that the pixel under it can be seen. */
  #drawPin(context, { x, y, label, colour }) {
    const [across, down] = [this.view.x(x), this.view.y(y)];
    circle(context, across, down, 6);
    for (const [right, below] of [
      [1, 0],
      [-1, 0],
      [0, 1],
      [0, -1],
    ]) {
      context.moveTo(across + 3 * right, down + 3 * below);
      context.lineTo(across + 10 * right, down + 10 * below);
    }
    strokeClearly(context, colour, 1.5);
    if (label) tag(context, label, across, down - 27, colour);
  }

  #arrange() {
    const { width, height, tallest } = this.data;
    // Never as flat as a panorama, since the work is done zoomed in.
    arrange(this.panels, [[this.panel, Math.min(width / height, 2.5)]], tallest);
  }

  #zoomBy(factor) {
    if (factor) this.view.zoomBy(factor);
    else this.view.reset();
    this.redraw();
  }

  #pixel(pointer) {
    const [x, y] = this.view.toWorld(pointer);
    return [clamp(x, 0, this.data.width), clamp(y, 0, this.data.height)];
  }

  #click(pointer, { timeStamp }) {
    // A double click would put the next landmark on the same spot.
    const last = this.#lastClick;
    this.#lastClick = { pointer, timeStamp };
    const gap = last && Math.hypot(pointer[0] - last.pointer[0], pointer[1] - last.pointer[1]);
    if (last && gap <= GRAB_PIXELS && timeStamp - last.timeStamp < DOUBLE_CLICK_MS) return;
    const [x, y] = this.view.toWorld(pointer);
    if (this.data.mode !== "point" || x < 0 || y < 0 || x > this.data.width || y > this.data.height) return;
    this.send({ point: [x, y] });
  }

  #grab(pointer) {
    const { view } = this;
    if (this.data.mode === "box") {
      const [left, top] = this.#pixel(pointer);
      const move = (now) => {
        const [x, y] = this.#pixel(now);
        this.box = [Math.min(left, x), Math.min(top, y), Math.abs(x - left), Math.abs(y - top)];
        this.redraw();
      };
      return { move, end: () => Math.min(this.box[2], this.box[3]) >= 2 && this.send({ box: this.box }) };
    }
    const moved = this.pins.findIndex(
      ({ x, y }) => Math.hypot(view.x(x) - pointer[0], view.y(y) - pointer[1]) <= GRAB_PIXELS,
    );
    if (moved < 0) return null;
    const pin = this.pins[moved];
    const move = (now) => {
      [pin.x, pin.y] = this.#pixel(now);
      this.redraw();
    };
    return { move, end: () => this.send({ point: [pin.x, pin.y], moved }) };
  }
}

export default keptAlive(Still);

// Which part of a picture, or of the pitch, a canvas shows; and the gestures that change it.

import { clamp } from "./dom.js";

const DRAG_PIXELS = 4;

export class Viewport {
  zoom = 1;

  constructor(surface) {
    this.surface = surface;
    this.setWorld({ left: 0, top: 0, width: 1, height: 1 }, 1);
  }

  /** `closest` is the most screen pixels that one unit may take. */
  setWorld(world, closest) {
    if (JSON.stringify(world) === JSON.stringify(this.world)) return;
    Object.assign(this, { world, closest });
    this.reset();
  }

  reset() {
    this.zoom = 1;
    this.centre = [this.world.left + this.world.width / 2, this.world.top + this.world.height / 2];
  }

  /** Call before drawing: keeps the view inside the world, and fixes the mapping. */
  settle() {
    const { surface, world } = this;
    this.fit = Math.min(surface.width / world.width, surface.height / world.height);
    this.zoom = clamp(this.zoom, 1, Math.max(2, this.closest / this.fit));
    this.scale = this.fit * this.zoom;
    const within = (centre, start, size, screen) => {
      const half = Math.min(size, screen / this.scale) / 2;
      return clamp(centre, start + half, start + size - half);
    };
    this.centre = [
      within(this.centre[0], world.left, world.width, surface.width),
      within(this.centre[1], world.top, world.height, surface.height),
    ];
    this.left = this.centre[0] - surface.width / 2 / this.scale;
    this.top = this.centre[1] - surface.height / 2 / this.scale;
  }

  x(x) {
    return (x - this.left) * this.scale;
  }

  y(y) {
    return (y - this.top) * this.scale;
  }

  toWorld([x, y]) {
    return [this.left + x / this.scale, this.top + y / this.scale];
  }

  /** Left, top, width and height of what is on screen. */
  get visible() {
    const { world, surface, scale } = this;
    const [width, height] = [
      Math.min(world.width, surface.width / scale),
      Math.min(world.height, surface.height / scale),
    ];
    return [this.centre[0] - width / 2, this.centre[1] - height / 2, width, height];
  }

  zoomBy(factor, pointer = [this.surface.width / 2, this.surface.height / 2]) {
    const before = this.toWorld(pointer);
    this.zoom *= factor;
    this.settle();
    const after = this.toWorld(pointer);
    this.centre = this.centre.map((value, axis) => value + before[axis] - after[axis]);
    this.settle();
  }

  panBy(right, down) {
    this.centre = [this.centre[0] - right / this.scale, this.centre[1] - down / this.scale];
    this.settle();
  }

  /**
   * Drag pans; pinch and the wheel zoom. The wheel scrolls the page instead, unless `wheel` says it may zoom.
   * `onGrab` may take a drag over, by returning what to do as it moves and when it ends.
   */
  listen({ wheel, onMove, onClick, onHover, onGrab }) {
    const { surface } = this;
    const { canvas } = surface;
    const pointers = new Map();
    let press = null;
    canvas.addEventListener("pointerdown", (event) => {
      canvas.setPointerCapture(event.pointerId);
      const start = surface.pointer(event);
      pointers.set(event.pointerId, start);
      press = pointers.size > 1 ? { dragged: true } : { start, grab: onGrab?.(start, event) };
    });
    canvas.addEventListener("pointermove", (event) => {
      const [now, before] = [surface.pointer(event), pointers.get(event.pointerId)];
      if (!before) return onHover?.(now);
      press.dragged ||= Math.hypot(now[0] - press.start[0], now[1] - press.start[1]) > DRAG_PIXELS;
      if (!press.dragged) return;
      pointers.set(event.pointerId, now);
      if (press.grab) return press.grab.move(now);
      const [, other] = [...pointers].find(([id]) => id !== event.pointerId) ?? [];
      const gap = (point) => Math.max(1, Math.hypot(point[0] - other[0], point[1] - other[1]));
      if (other) this.zoomBy(gap(now) / gap(before), other);
      else this.panBy(now[0] - before[0], now[1] - before[1]);
      onMove(!other);
    });
    canvas.addEventListener("pointerup", (event) => {
      if (!pointers.delete(event.pointerId)) return;
      if (press.dragged) press.grab?.end();
      else if (event.button === 0) onClick(surface.pointer(event), event);
    });
    canvas.addEventListener("pointercancel", (event) => pointers.delete(event.pointerId));
    canvas.addEventListener("pointerleave", () => onHover?.(null));
    const zoom = (event) => {
      if (!event.ctrlKey && !wheel()) return;
      event.preventDefault();
      this.zoomBy(Math.exp(clamp(-event.deltaY * (event.ctrlKey ? 0.01 : 0.003), -0.35, 0.35)), surface.pointer(event));
      onMove(false);
    };
    canvas.addEventListener("wheel", zoom, { passive: false });
  }
}

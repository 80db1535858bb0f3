// The video with its overlays.

import { drawBoxes } from "./boxes.js";
import { Surface, element, setText } from "./dom.js";
import { BACKDROP } from "./paint.js";
import { SharpCrop } from "./sharp.js";
import { Viewport } from "./viewport.js";

const CLOSEST = 8;
const HIT_PIXELS = 8;

/** Where the view is within the whole picture, once it is zoomed. */
export function drawOverview(context, view) {
  if (view.zoom < 1.05) return;
  const { world, surface } = view;
  const scale = Math.min(110 / world.width, 56 / world.height);
  const [left, top] = [surface.width - 10 - world.width * scale, surface.height - 10 - world.height * scale];
  const [x, y, width, height] = view.visible.map((value) => value * scale);
  Object.assign(context, { fillStyle: "#0b1013a0", strokeStyle: "#ffffff70", lineWidth: 1, globalAlpha: 1 });
  context.fillRect(left, top, world.width * scale, world.height * scale);
  context.strokeRect(left, top, world.width * scale, world.height * scale);
  context.fillStyle = "#ffffffb0";
  context.fillRect(left + x, top + y, width, height);
}

export class Stage {
  /** A zoom that waits for the canvas to have a size, or for the selected player's row to arrive. */
  #pending = null;
  #following = false;
  #zoomedByClick = false;
  #lastFrame = -1;
  layers = [];

  constructor(scene) {
    this.scene = scene;
    this.surface = new Surface(() => scene.draw(), { alpha: false });
    this.view = new Viewport(this.surface);
    this.sharp = new SharpCrop(() => scene.redraw());
    this.notice = element("div", "notice");
    this.badges = element("div", "badges");
    this.root = element("div", "panel stage", this.surface.canvas, this.badges, element("div", "spinner"), this.notice);
    this.view.listen({
      wheel: () => scene.root.matches(":focus-within"),
      onMove: (panned) => {
        this.#following &&= !panned;
        this.#zoomedByClick = false;
        scene.redraw();
      },
      onClick: (pointer, event) => scene.choose(this.#hit(pointer), event.shiftKey),
      onHover: (pointer) => scene.hover(pointer && this.#hit(pointer), this.surface.canvas),
    });
  }

  open(clip, footage, clock, layers) {
    Object.assign(this, { clip, footage, clock, layers });
    this.view.setWorld({ left: 0, top: 0, width: clip.width, height: clip.height }, CLOSEST);
  }

  /** Keep the selected player in view, taking at least this share of the height. */
  follow(share, byClick = false) {
    this.#pending = { share, byClick };
    this.#following = true;
  }

  showBox(box) {
    this.#pending = { box };
    this.#following = false;
  }

  release() {
    if (this.#zoomedByClick) this.reset();
    this.#pending = null;
  }

  reset() {
    this.view.reset();
    this.#pending = null;
    this.#zoomedByClick = false;
  }

  draw() {
    const { view, clock, clip, footage, scene } = this;
    if (!this.surface.width || this.root.hidden) return;
    view.settle();
    this.#aim();
    const context = this.surface.begin(BACKDROP);
    const whole = [view.x(0), view.y(0), clip.width * view.scale, clip.height * view.scale];
    if (clock.picture) {
      context.drawImage(clock.picture, ...whole);
    } else if (!footage) {
      context.fillStyle = "#1a2429";
      context.fillRect(...whole);
    }
    this.root.dataset.sharp = this.#sharpen(context);
    if (clock.picture || !footage) {
      if (this === scene.stage) scene.shapes.draw(context, view, "video", clock, scene.selection?.track ?? null);
      drawBoxes(context, view, this.layers, clock.frame, scene);
    }
    drawOverview(context, view);
    this.root.classList.toggle("waiting", clock.waiting);
    this.root.classList.toggle("zoomed", view.zoom > 1);
    setText(this.notice, clock.problem);
  }

  #sharpen(context) {
    const { clock, footage, view } = this;
    const shownWidth = this.clip.width * view.scale * devicePixelRatio;
    const coarse = clock.picture && (view.zoom > 1.2 || shownWidth > 1.2 * clock.picture.displayWidth);
    if (coarse && !clock.playing && clock.frame === clock.target) {
      return this.sharp.draw(context, view, footage.url, clock.frame);
    }
    this.sharp.cancel();
    return false;
  }

  #aim() {
    const { view, clock, surface } = this;
    const { selection } = this.scene;
    const pending = this.#pending;
    const jumped = !clock.playing || Math.abs(clock.frame - this.#lastFrame) > clock.fps / 2;
    const moved = clock.frame !== this.#lastFrame;
    this.#lastFrame = clock.frame;
    if (pending?.box) {
      const [left, top, width, height] = pending.box;
      view.zoom = Math.min(surface.width / width, surface.height / height, 4 * 3.5) / 3.5 / view.fit;
      view.centre = [left + width / 2, top + height / 2];
      this.#pending = null;
      return view.settle();
    }
    if (!this.#following || !this.layers.includes(selection?.layer)) return;
    const row = selection.layer.rowNear(pending ? clock.target : clock.frame, selection.track, Math.ceil(2 * clock.fps));
    if (!row || !(row.height > 0) || (pending && clock.frame !== clock.target)) return;
    if (pending) {
      const zoom = Math.min((pending.share * Math.max(400, surface.height)) / Math.max(row.width, row.height), 3) / view.fit;
      this.#zoomedByClick ||= pending.byClick && view.zoom === 1;
      if (zoom > view.zoom * 1.3 || !pending.byClick) view.zoom = zoom;
      this.#pending = null;
    }
    // While playing the camera eases after the player, so that a jittering box does not shake the picture.
    const ease = pending || jumped ? 1 : moved ? Math.min(1, 5 / clock.fps) : 0;
    const goal = [row.left + row.width / 2, row.top + row.height / 2];
    view.centre = view.centre.map((value, axis) => value + (goal[axis] - value) * ease);
    view.settle();
  }

  /** The nearest box of the first layer that has one under the pointer. */
  #hit(pointer) {
    const [x, y] = this.view.toWorld(pointer);
    const slack = HIT_PIXELS / this.view.scale;
    const offsets = (row) => [Math.abs(x - row.left - row.width / 2), Math.abs(y - row.top - row.height / 2)];
    const under = (row) => offsets(row)[0] <= row.width / 2 + slack && offsets(row)[1] <= row.height / 2 + slack;
    if (this !== this.scene.stage) return null;
    return this.scene.nearest(under, (row) => Math.hypot(...offsets(row)));
  }
}

// The video with its overlays.

import { drawBoxes } from "./boxes.js";
import { Camera } from "./camera.js";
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
  layers = [];

  constructor(scene) {
    this.scene = scene;
    this.surface = new Surface(() => scene.draw(), { alpha: false });
    this.view = new Viewport(this.surface);
    this.camera = new Camera(this.view);
    this.sharp = new SharpCrop(() => scene.redraw());
    this.notice = element("div", "notice");
    this.badges = element("div", "badges");
    this.root = element("div", "panel stage", this.surface.canvas, this.badges, element("div", "spinner"), this.notice);
    this.view.listen({
      wheel: () => scene.root.matches(":focus-within"),
      onMove: (panned) => {
        this.camera.takeOver(panned);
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

  draw() {
    const { view, clock, clip, footage, scene } = this;
    if (!this.surface.width || this.root.hidden) return;
    view.settle();
    this.camera.aim(clock, this.layers, scene.selection);
    const context = this.surface.begin(BACKDROP);
    const whole = [view.x(0), view.y(0), clip.width * view.scale, clip.height * view.scale];
    if (clock.picture) {
      const { displayWidth, displayHeight } = clock.picture;
      const rows = displayHeight - 1; // the last holds the stamp
      context.drawImage(clock.picture, 0, 0, displayWidth, rows, ...whole.with(3, (whole[3] * rows) / displayHeight));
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

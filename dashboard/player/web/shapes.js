// Drawings from Python: forecasts, calibration lines and the like.

import { Chunks } from "./chunks.js";
import { clamp } from "./dom.js";
import { SHADOW, circle, strokeClearly, trace } from "./paint.js";

export function drawShape(context, view, shape, points, position = 0, fade = 1) {
  const dot = (x, y, radius) => {
    circle(context, view.x(x), view.y(y), radius);
    context.fill();
    strokeClearly(context, shape.colour, 0.5);
  };
  context.fillStyle = shape.colour;
  context.globalAlpha = shape.opacity * fade;
  trace(context, view, points);
  if (shape.form === "polygon") {
    context.closePath();
    context.fill();
  }
  context.setLineDash(shape.dashed ? [5, 4] : []);
  context.strokeStyle = shape.colour;
  context.lineWidth = shape.width;
  if (shape.width) context.stroke();
  context.setLineDash([]);
  if (shape.travel && points.length && position >= shape.travel[0]) {
    const [first, last] = shape.travel;
    const along = clamp((position - first) / Math.max(1, last - first), 0, 1) * (points.length - 1);
    const [from, to] = [points[Math.floor(along)], points[Math.ceil(along)]];
    context.globalAlpha = fade;
    context.strokeStyle = SHADOW;
    const place = [0, 1].map((axis) => from[axis] + (to[axis] - from[axis]) * (along % 1));
    if (from[0] !== null && to[0] !== null) dot(...place, shape.width + 2);
  }
  context.globalAlpha = 1;
}

export class Shapes {
  hidden = new Set();
  list = [];

  constructor(onArrival) {
    this.projected = new Chunks((bytes) => new Float32Array(bytes), onArrival);
  }

  update({ shapes, projection, clip }) {
    this.list = shapes;
    this.projection = projection;
    if (projection) this.projected.open(projection, clip.frameCount);
  }

  get groups() {
    return new Map(this.list.filter((shape) => shape.group).map((shape) => [shape.group, shape]));
  }

  /** `panel` is "video" or "pitch". */
  draw(context, view, panel, { frame, fraction }, selected) {
    for (const shape of this.list) {
      const [start, stop] = shape.frames ?? [0, Infinity];
      if (frame < start || frame >= stop || this.hidden.has(shape.group) || (shape.only ?? panel) !== panel) continue;
      const native = shape.space === (panel === "video" ? "image" : "pitch");
      const points = native ? shape.points : panel === "video" && this.#onVideo(shape, frame);
      const fade = selected !== null && (shape.track ?? selected) !== selected ? 0.15 : 1;
      if (points) drawShape(context, view, shape, points, frame + fraction, fade);
    }
  }

  #onVideo(shape, frame) {
    const pixels = shape.projected && this.projected.around(frame);
    if (!pixels) return null;
    const { frames, points, fixed } = this.projection;
    const [first, count] = shape.projected;
    const start = 2 * ((fixed ? 0 : frame % frames) * points + first);
    return Array.from({ length: count }, (_, index) => [pixels[start + 2 * index], pixels[start + 2 * index + 1]]);
  }
}

// The scrub bar with its markers, and the curves above it. All share one horizontal scale and one playhead.

import { Surface, clamp, clockText, element, swatch } from "./dom.js";
import { font, trace } from "./paint.js";

const SNAP_PIXELS = 5;

/** A canvas whose width is the whole clip. */
class Strip {
  constructor(timeline, className) {
    this.timeline = timeline;
    this.surface = new Surface(() => this.draw());
    this.root = element("div", className, this.surface.canvas);
  }

  x(frame) {
    return (frame / Math.max(1, this.timeline.clip.frameCount - 1)) * this.surface.width;
  }

  span(start, stop) {
    return [this.x(start), Math.max(2, this.x(stop) - this.x(start))];
  }
}

class Bar extends Strip {
  get markers() {
    return this.timeline.markers;
  }

  draw() {
    if (!this.surface.width) return;
    const context = this.surface.begin();
    const { loop, periods } = this.timeline;
    context.fillStyle = "#ffffff2b";
    context.fillRect(0, 17, this.surface.width, 4);
    for (const { frame, stop } of periods)
      context.fillRect(this.span(frame, stop)[0], 17, this.span(frame, stop)[1], 4);
    if (loop) {
      const [left, width] = this.span(loop[0], loop[1] - 1);
      context.fillRect(left, 13, width, 12);
    }
    for (const { frame, stop, colour } of this.markers) {
      context.fillStyle = colour;
      context.beginPath();
      if (stop === null) context.roundRect(clamp(this.x(frame) - 1.5, 0, this.surface.width - 3), 2, 3, 11, 1.5);
      else context.roundRect(this.span(frame, stop)[0], 7, this.span(frame, stop)[1], 5, 2);
      context.fill();
    }
  }
}

class Curve extends Strip {
  constructor(timeline, spec) {
    super(timeline, "curve");
    this.spec = spec;
    this.markers = spec.markers;
    const named = spec.lines.length > 1;
    this.values = spec.lines.map(() => element("b"));
    const keys = spec.lines.map((line, index) =>
      element("span", "", named && swatch(line.colour, "line"), named && line.name, this.values[index]),
    );
    this.root.prepend(element("div", "curve-title", element("strong", "", spec.title), ...keys));
  }

  draw() {
    if (!this.surface.width) return;
    const context = this.surface.begin("#ffffff08");
    const { width, height } = this.surface;
    const [low, high] = this.spec.limits;
    const view = {
      x: (frame) => this.x(frame),
      y: (value) => height - 3 - ((value - low) / (high - low)) * (height - 6),
    };
    for (const { frame, stop, colour } of this.markers) {
      context.fillStyle = colour;
      context.globalAlpha = stop === null ? 1 : 0.28;
      context.fillRect(this.x(frame), 0, stop === null ? 2 : this.span(frame, stop)[1], height);
    }
    Object.assign(context, { globalAlpha: 1, lineWidth: 2 });
    for (const { frames, values, colour } of this.spec.lines.toReversed()) {
      context.strokeStyle = colour;
      trace(
        context,
        view,
        frames.map((frame, index) => [frame, values[index]]),
      );
      context.stroke();
    }
    Object.assign(context, { font: font(10, 400), fillStyle: "#ffffff99", textAlign: "right" });
    context.fillText(String(Number(high.toPrecision(3))), width - 4, 11);
    context.fillText(String(Number(low.toPrecision(3))), width - 4, height - 4);
  }

  showValues(frame) {
    this.spec.lines.forEach(({ frames, values }, index) => {
      const value = frame > frames.at(-1) ? null : values[frames.findLastIndex((at) => at <= frame)];
      const digits = this.spec.limits[1] - this.spec.limits[0] <= 2 ? 2 : 1;
      this.values[index].textContent = value == null ? "–" : `${value.toFixed(digits)} ${this.spec.unit}`;
    });
  }
}

export class Timeline {
  markers = [];
  periods = [];
  loop = null;
  #curves = [];
  #signature = "";

  constructor(onSeek) {
    this.onSeek = onSeek;
    this.bar = new Bar(this, "bar");
    this.tip = element("div", "tip");
    this.played = element("div", "played");
    this.head = element("div", "head");
    this.curveBox = element("div");
    this.bar.root.append(this.played);
    this.root = element("div", "timeline", this.curveBox, this.bar.root, this.head, this.tip);
    this.#listen(this.bar);
  }

  update({ clip, markers, periods, curves }) {
    Object.assign(this, { clip, markers, periods });
    const signature = JSON.stringify([clip.frameCount, curves]);
    if (signature !== this.#signature) {
      this.#signature = signature;
      this.#curves = curves.map((spec) => this.#listen(new Curve(this, spec)));
      this.curveBox.replaceChildren(...this.#curves.map((curve) => curve.root));
    }
    this.bar.draw();
  }

  show(frame, loop) {
    if (loop !== this.loop) {
      this.loop = loop;
      this.bar.draw();
    }
    const share = frame / Math.max(1, this.clip.frameCount - 1);
    this.played.style.transform = `scaleX(${share})`;
    this.head.style.transform = `translateX(${share * this.bar.surface.width}px)`;
    for (const curve of this.#curves) curve.showValues(frame);
  }

  /** What lies under the pointer. In the bar's upper lane a span leads to its start; anywhere, a point attracts. */
  #under(strip, event) {
    const [x, y] = strip.surface.pointer(event);
    const frame = Math.round(clamp(x / strip.surface.width, 0, 1) * (this.clip.frameCount - 1));
    const inLane = strip === this.bar && y < 15;
    const away = (marker) => Math.abs(strip.x(marker.frame) - x);
    const near = strip.markers.filter((marker) => away(marker) <= SNAP_PIXELS && (inLane || marker.stop === null));
    const [point] = strip === this.bar && !inLane ? [] : near.sort((a, b) => away(a) - away(b));
    const covers = (marker) => marker.frame <= frame && frame < marker.stop;
    const span = strip.markers.findLast(covers);
    const marker = point ?? (inLane ? span : undefined);
    return { frame: marker?.frame ?? frame, marker, label: (point ?? span ?? this.periods.find(covers))?.label };
  }

  #listen(strip) {
    const { canvas } = strip.surface;
    canvas.addEventListener("pointerdown", (event) => {
      canvas.setPointerCapture(event.pointerId);
      const { frame, marker } = this.#under(strip, event);
      this.onSeek(frame, { track: marker?.track });
    });
    canvas.addEventListener("pointermove", (event) => {
      const { frame, label } = this.#under(strip, event);
      if (canvas.hasPointerCapture(event.pointerId)) this.onSeek(frame, { scrubbing: true });
      this.tip.textContent = [label, clockText(frame / this.clip.fps)].filter(Boolean).join(" · ");
      const half = this.tip.offsetWidth / 2;
      this.tip.style.left = `${clamp(strip.x(frame), half, strip.surface.width - half)}px`;
      this.tip.style.top = `${strip.root.offsetTop - (strip === this.bar ? 24 : 2)}px`;
    });
    canvas.addEventListener("pointerleave", () => this.tip.replaceChildren());
    return strip;
  }
}

// The top view: positions, trails, the ball's height and the formation graph.

import { Surface, clamp, element } from "./dom.js";
import { BACKDROP, SHADOW, circle, font, inkOn, strokeClearly, tag, trace, trail } from "./paint.js";
import { Viewport } from "./viewport.js";

const TRAIL_SECONDS = 3;
const HIT_PIXELS = 14;
const STRIPES = 14;

export function pitchWorld({ length, width }) {
  const [beside, above, below] = [0.05, 0.045, 0.06].map((share) => share * length);
  return {
    left: -length / 2 - beside,
    top: -width / 2 - above,
    width: length + 2 * beside,
    height: width + above + below,
  };
}

export class PitchView {
  #ground = document.createElement("canvas");
  #groundKey = "";

  constructor(scene) {
    this.scene = scene;
    this.surface = new Surface(() => scene.draw(), { alpha: false });
    this.view = new Viewport(this.surface);
    this.badges = element("div", "badges");
    this.root = element("div", "panel pitch", this.surface.canvas, this.badges);
    this.view.listen({
      wheel: () => scene.root.matches(":focus-within"),
      onMove: () => scene.redraw(),
      onClick: (pointer, event) => scene.choose(this.#hit(pointer), event.shiftKey),
      onHover: (pointer) => scene.hover(pointer && this.#hit(pointer), this.surface.canvas),
    });
  }

  open(pitch, palette) {
    Object.assign(this, { pitch, palette });
    this.view.setWorld(pitchWorld(pitch), 60);
  }

  draw() {
    const { scene, view } = this;
    if (!this.surface.width || this.root.hidden) return;
    view.settle();
    const context = this.surface.begin();
    this.#drawGround(context);
    this.radius = clamp(view.scale * this.pitch.length * 0.016, 4.5, 11);
    const layers = scene.layers.filter((layer) => layer.visible && layer.spec.hasPositions);
    scene.shapes.draw(context, view, "pitch", scene.clock, scene.selection?.track ?? null);
    const placed = layers.map((layer) => this.#placed(layer));
    if (scene.options.graph && layers.length) this.#drawGraph(context, layers[0], placed[0]);
    for (let index = layers.length - 1; index >= 0; index--) {
      this.#drawLayer(context, layers[index], placed[index], layers[index].spec.dashed && index > 0);
    }
  }

  /** The frame's rows that have a position, moved on towards the next frame between samples. */
  #placed(layer) {
    const { frame, fraction } = this.scene.clock;
    const rows = layer
      .rows(frame)
      .filter((row) => Number.isFinite(row.x + row.y))
      .map((row) => this.#inSight(row));
    if (!fraction) return rows;
    return rows.map((row) => {
      const next = layer.row(frame + 1, row.track);
      const between = (name) =>
        Number.isFinite(next?.[name]) && !row.outside ? row[name] + (next[name] - row[name]) * fraction : row[name];
      return { ...row, x: between("x"), y: between("y"), z: between("z") };
    });
  }

  /** Someone beyond the drawing is shown hollow at its edge, and not lost from it. */
  #inSight(row) {
    const { left, top } = this.view.world;
    const inset = this.radius / this.view.fit;
    const [x, y] = [clamp(row.x, left + inset, -left - inset), clamp(row.y, top + inset, -top - inset)];
    const outside = Math.abs(row.x) > -left || Math.abs(row.y) > -top;
    return outside ? { ...row, x, y, outside, faint: true } : row;
  }

  #drawGround(target) {
    const { view, pitch, palette, surface } = this;
    const key = [surface.canvas.width, surface.canvas.height, view.left, view.top, view.scale, pitch.sport].join();
    if (key !== this.#groundKey) {
      this.#groundKey = key;
      Object.assign(this.#ground, { width: surface.canvas.width, height: surface.canvas.height });
      const context = this.#ground.getContext("2d", { alpha: false });
      context.setTransform(target.getTransform());
      context.fillStyle = palette.surface;
      context.fillRect(0, 0, surface.width + 1, surface.height + 1);
      const stripe = (pitch.length / STRIPES) * view.scale;
      for (let index = 0; index < STRIPES; index++) {
        context.fillStyle = index % 2 && pitch.sport === "soccer" ? "#ffffff12" : "#ffffff0a";
        context.fillRect(
          view.x(-pitch.length / 2) + index * stripe,
          view.y(-pitch.width / 2),
          stripe,
          pitch.width * view.scale,
        );
      }
      Object.assign(context, { strokeStyle: palette.lines, lineWidth: 1.1, globalAlpha: 0.75 });
      for (const line of pitch.lines) {
        trace(context, view, line);
        context.stroke();
      }
    }
    target.drawImage(this.#ground, 0, 0, surface.width, surface.height);
  }

  #drawGraph(context, layer, rows) {
    const { view, scene } = this;
    const { edges, absent } = layer.formation(scene.clock.frame, scene.options.graph);
    const byTrack = new Map(rows.map((row) => [row.track, row]));
    const colourOf = (team) => layer.clip.teams[team]?.colour ?? this.palette.ball;
    for (const { track, other, team } of edges) {
      const [from, to] = [byTrack.get(track), byTrack.get(other)];
      if (!from || !to) continue;
      const chosen = scene.isSelected(layer, track) || scene.isSelected(layer, other);
      const toBall = from.kind === "ball" || to.kind === "ball";
      context.globalAlpha = chosen ? 0.95 : (toBall ? 0.13 : 0.45) * (scene.selection ? 0.5 : 1);
      context.strokeStyle = colourOf(team);
      context.lineWidth = chosen ? 1.5 : 1;
      trace(context, view, [
        [from.x, from.y],
        [to.x, to.y],
      ]);
      context.stroke();
    }
    context.globalAlpha = 1;
    Object.assign(this.root.dataset, { edges: edges.length, absent: absent.length });
    if (!absent.length) return;
    const { width, height } = this.surface;
    const [y, step] = [height - 12, Math.min(15, (width - 70) / absent.length)];
    Object.assign(context, {
      font: font(11),
      fillStyle: this.palette.lines,
      textAlign: "left",
      textBaseline: "middle",
    });
    context.fillText("Absent", 10, y);
    absent.forEach((team, index) => {
      circle(context, 54 + index * step, y, team < 0 ? 3.5 : 5.5);
      strokeClearly(context, colourOf(team), 1, [2, 2]);
    });
  }

  #drawLayer(context, layer, rows, asRings) {
    const { scene, view } = this;
    for (const row of asRings ? [] : rows) {
      const chosen = scene.isSelected(layer, row.track);
      if (!chosen && !scene.options.trails) continue;
      const past = layer.past(scene.clock.frame, row.track, TRAIL_SECONDS * (chosen ? 2 : 1), ({ x, y }) => [x, y]);
      trail(
        context,
        view,
        [...past, [row.x, row.y]],
        scene.colour(layer, row),
        chosen ? 2.5 : 1.5,
        0.8 * scene.emphasis(layer, row),
      );
    }
    const rank = (row) => (row.kind === "ball" ? 2 : Number(scene.isSelected(layer, row.track)));
    for (const row of rows.toSorted((a, b) => rank(a) - rank(b))) {
      const [x, y, colour] = [view.x(row.x), view.y(row.y), scene.colour(layer, row)];
      context.globalAlpha = Math.max(0.6, scene.emphasis(layer, row));
      if (asRings) {
        circle(context, x, y, row.kind === "ball" ? this.radius * 0.55 + 2 : this.radius + 2.5);
        strokeClearly(context, colour, scene.isSelected(layer, row.track) ? 2.5 : 1.1, [3, 2.5]);
      } else if (row.kind === "ball") {
        this.#drawBall(context, row, x, y, colour);
      } else {
        this.#drawPerson(context, layer, row, x, y, colour);
      }
    }
    context.globalAlpha = 1;
  }

  #drawPerson(context, layer, row, x, y, colour) {
    const { scene } = this;
    const radius = this.radius * (row.kind === "referee" ? 0.7 : 1);
    const strong = scene.isSelected(layer, row.track) || scene.isHovered(layer, row.track);
    context.beginPath();
    context.roundRect(x - radius, y - radius, 2 * radius, 2 * radius, row.kind === "goalkeeper" ? 2.5 : radius);
    context.fillStyle = row.faint ? this.palette.surface : colour;
    context.fill();
    Object.assign(context, { strokeStyle: row.faint ? colour : SHADOW, lineWidth: row.faint ? 1.5 : 1 });
    context.stroke();
    const number = layer.number(row.track);
    if (scene.options.ids && radius >= 6 && row.track >= 0 && row.kind !== "referee") {
      context.fillStyle = row.faint ? colour : inkOn(colour);
      Object.assign(context, {
        font: font(Math.round(radius * 1.25), 700),
        textAlign: "center",
        textBaseline: "middle",
      });
      context.fillText(number, x, y + 0.5, radius * 1.8);
    }
    if (!strong) return;
    circle(context, x, y, radius + 3.5);
    strokeClearly(context, "#ffffff", 1.5);
    tag(context, layer.name(row.track), x, y - radius - 21, "#ffffff");
  }

  /** A ball in the air rises from its shadow. */
  #drawBall(context, row, x, y, colour) {
    const height = row.z > 0.3 ? row.z : 0;
    const lift = Math.min(height * this.view.scale, 90);
    const radius = this.radius * 0.55 * (1 + Math.min(height, 10) / 14);
    if (height) {
      circle(context, x, y, this.radius * 0.45);
      context.fillStyle = SHADOW;
      context.fill();
      context.beginPath();
      context.moveTo(x, y);
      context.lineTo(x, y - lift);
      strokeClearly(context, "#ffffffa0", 1, [2, 2]);
    }
    circle(context, x, y - lift, radius);
    Object.assign(context, { fillStyle: colour, strokeStyle: BACKDROP, lineWidth: 1.5 });
    context.fill();
    context.stroke();
    if (height >= 1) tag(context, `${height.toFixed(1)} m`, x + radius + 20, y - lift - 7, "#0b1013c0", "#ffffff");
  }

  #hit(pointer) {
    const [x, y] = this.view.toWorld(pointer);
    const distance = (row) => Math.hypot(row.x - x, row.y - y);
    return this.scene.nearest((row) => distance(row) * this.view.scale <= HIT_PIXELS, distance);
  }
}

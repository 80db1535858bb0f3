// Tracks as they are drawn on the video.

import { circle, strokeClearly, tag, trail } from "./paint.js";

const TRAIL_SECONDS = 2;

export function drawBoxes(context, view, layers, frame, scene) {
  const labels = [];
  // Dashed boxes go underneath, and the page's first layer on top.
  const ordered = layers.filter((layer) => layer.visible && layer.spec.hasBoxes).reverse();
  ordered.sort((a, b) => b.spec.dashed - a.spec.dashed);
  for (const layer of ordered) {
    for (const row of layer.rows(frame)) {
      const box = [view.x(row.left), view.y(row.top), row.width * view.scale, row.height * view.scale];
      const { width, height } = view.surface;
      if (!(box[0] < width && box[1] < height && box[0] + box[2] > 0 && box[1] + box[3] > 0)) continue;
      const chosen = scene.isSelected(layer, row.track);
      const colour = scene.colour(layer, row);
      const opacity = scene.emphasis(layer, row);
      if (chosen || (scene.options.trails && (!layer.spec.dashed || ordered.length === 1))) {
        const past = layer.past(frame, row.track, TRAIL_SECONDS, (each) => foothold(each, layer.clip.view));
        trail(context, view, past, colour, chosen ? 2.5 : 1.5, opacity);
      }
      context.globalAlpha = opacity;
      drawBox(context, layer, row, box, colour, chosen || scene.isHovered(layer, row.track));
      if (chosen || scene.isHovered(layer, row.track) || (scene.options.ids && isLabelled(layer, row, ordered))) {
        labels.push({ layer, row, box, colour, opacity, chosen });
      }
    }
  }
  for (const label of uncrowded(labels).reverse()) drawLabel(context, label);
  context.globalAlpha = 1;
}

/** Selected players first. Any other whose label would cover another's goes without. */
function uncrowded(labels) {
  const kept = [];
  const place = ({ layer, box: [left, top, width, height] }) => [
    left + width / 2,
    layer.spec.dashed ? top + height + 16 : top,
  ];
  for (const label of labels.sort((a, b) => b.chosen - a.chosen || a.row.track - b.row.track)) {
    const [x, y] = place(label);
    const covers = (other) => Math.abs(place(other)[0] - x) < 15 && Math.abs(place(other)[1] - y) < 11;
    if (label.chosen || label.layer.isError(label.row) || !kept.some(covers)) kept.push(label);
  }
  return kept;
}

function foothold(row, view) {
  return [row.left + row.width / 2, row.top + row.height * (view === "top" || row.kind === "ball" ? 0.5 : 1)];
}

/** Under another layer, ground truth is labelled only where it tells of an error. */
function isLabelled(layer, row, shown) {
  if (row.track < 0 || row.kind === "ball" || layer.spec.single) return false;
  return !layer.spec.dashed || shown.length === 1 || layer.isError(row);
}

function drawBox(context, layer, row, [left, top, width, height], colour, strong) {
  if (row.kind === "ball") {
    circle(context, left + width / 2, top + height / 2, Math.max(width, height) / 2 + 4);
  } else {
    context.beginPath();
    context.rect(left, top, width, height);
  }
  const line = (height < 28 ? 1 : 1.5) + (strong ? 1 : 0);
  const dash = layer.spec.dashed ? (height < 28 ? [3, 2] : [5, 4]) : row.faint ? [1.5, 2] : [];
  if (strong) {
    context.fillStyle = `${colour}1f`;
    context.fill();
  }
  strokeClearly(context, colour, line, dash);
}

function drawLabel(context, { layer, row, box: [left, top, width, height], colour, opacity, chosen }) {
  const crowded = height < 28 && !chosen;
  const name = crowded ? layer.number(row.track) : layer.name(row.track);
  const text = layer.spec.single ? layer.spec.label : row.kind === "ball" ? "Ball" : name;
  const gap = row.kind === "ball" ? 7 : 2;
  context.globalAlpha = opacity;
  if (height < 16 && !chosen)
    tag(context, text, left + width / 2, layer.spec.dashed ? top + height : top - 13, "transparent", colour);
  else if (layer.spec.dashed) tag(context, text, left + width / 2, top + height + gap, "#0b1013c0", colour);
  else tag(context, text, left + width / 2, Math.max(0, top - 14 - gap), colour);
}

// Marks that the video and the pitch share.

export const BACKDROP = "#0b1013";
export const SHADOW = "rgba(0, 0, 0, 0.55)";
export const font = (size, weight = 600) => `${weight} ${size}px "Source Sans", system-ui, sans-serif`;

export function inkOn(colour) {
  const value = parseInt(colour.slice(1), 16);
  const brightness = 0.299 * (value >> 16) + 0.587 * ((value >> 8) & 255) + 0.114 * (value & 255);
  return brightness > 135 ? BACKDROP : "#ffffff";
}

/** Stroke the current path over a dark edge, so that it reads on grass, parquet and fog alike. */
export function strokeClearly(context, colour, width, dash = []) {
  context.setLineDash(dash);
  context.strokeStyle = SHADOW;
  context.lineWidth = width + 1.5;
  context.stroke();
  context.strokeStyle = colour;
  context.lineWidth = width;
  context.stroke();
  context.setLineDash([]);
}

export function circle(context, x, y, radius) {
  context.beginPath();
  context.arc(x, y, radius, 0, 2 * Math.PI);
}

/** Start a path through points in a view's units. A missing point breaks the line. */
export function trace(context, view, points) {
  context.beginPath();
  let joined = false;
  for (const [x, y] of points) {
    const known = Number.isFinite(x) && Number.isFinite(y);
    if (known) context[joined ? "lineTo" : "moveTo"](view.x(x), view.y(y));
    joined = known;
  }
}

/** A line that fades towards its start. */
export function trail(context, view, points, colour, width, opacity) {
  const pieces = 3;
  context.strokeStyle = colour;
  context.lineWidth = width;
  for (let piece = 0; piece < pieces; piece++) {
    const [from, to] = [piece, piece + 1].map((edge) => Math.floor(((points.length - 1) * edge) / pieces));
    context.globalAlpha = (opacity * (piece + 1)) / pieces;
    trace(context, view, points.slice(from, to + 1));
    context.stroke();
  }
  context.globalAlpha = 1;
}

const TAG_HEIGHT = 14;
const tags = new Map();

/** A label centred on x, with its top at y. Each is drawn once and then copied, since text is slow to draw. */
export function tag(context, text, x, y, background, ink = inkOn(background)) {
  const key = [text, background, ink, devicePixelRatio].join();
  if (!tags.has(key)) {
    if (tags.size > 2000) tags.clear();
    tags.set(key, drawnTag(text, background, ink));
  }
  const image = tags.get(key);
  const width = image.width / devicePixelRatio;
  context.drawImage(image, Math.round(x - width / 2), Math.round(y), width, TAG_HEIGHT);
}

function drawnTag(text, background, ink) {
  const image = document.createElement("canvas");
  const context = image.getContext("2d");
  context.font = font(11.5, 700);
  const width = Math.ceil(context.measureText(text).width) + 7;
  image.width = width * devicePixelRatio;
  image.height = TAG_HEIGHT * devicePixelRatio;
  context.scale(devicePixelRatio, devicePixelRatio);
  Object.assign(context, { fillStyle: background, font: font(11.5, 700), textAlign: "center" });
  context.roundRect(0, 0, width, TAG_HEIGHT, 3);
  context.fill();
  Object.assign(context, { fillStyle: ink, strokeStyle: SHADOW, lineWidth: 2.5 });
  if (background === "transparent") context.strokeText(text, width / 2, TAG_HEIGHT - 3.2);
  context.fillText(text, width / 2, TAG_HEIGHT - 3.2);
  return image;
}

// Each picture of the playback copy has its frame's number in its last row: see core/video/proxy.py.

const BITS = 21;
const WIDEST_CELL = 8;

let cells = null;

export function stampedFrame(picture) {
  cells ??= new OffscreenCanvas(BITS, 1).getContext("2d", { willReadFrequently: true });
  const cell = Math.min(WIDEST_CELL, Math.floor(picture.displayWidth / BITS));
  cells.imageSmoothingEnabled = false;
  cells.drawImage(picture, 0, picture.displayHeight - 1, BITS * cell, 1, 0, 0, BITS, 1);
  const { data } = cells.getImageData(0, 0, BITS, 1);
  let frame = 0;
  for (let bit = 0; bit < BITS; bit++) {
    const [red, green, blue] = data.subarray(4 * bit);
    if (red + 2 * green + blue > 2 * 255) frame |= 1 << bit;
  }
  return frame;
}

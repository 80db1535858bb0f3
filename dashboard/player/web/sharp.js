// The part of a frame that is on screen, cut from the source at full resolution.

const SETTLE_MS = 150;

export class SharpCrop {
  #wanted = "";
  #timer = 0;
  #loading = false;
  #shown = null;

  constructor(onArrival) {
    this.onArrival = onArrival;
  }

  /** Draws what has arrived for this frame, and asks for what is missing. True once the view is covered by it. */
  draw(context, view, url, frame) {
    const [left, top, width, height] = view.visible;
    const shares = [
      left / view.world.width,
      top / view.world.height,
      width / view.world.width,
      height / view.world.height,
    ];
    const query = new URLSearchParams({
      region: shares.map((share) => Math.max(0, share).toFixed(6)),
      width: Math.ceil(width * view.scale * devicePixelRatio),
    });
    const source = `${url}/stills/${frame}.jpg`;
    const address = `${source}?${query}`;
    if (address !== this.#wanted) {
      this.cancel();
      this.#wanted = address;
      this.#timer = setTimeout(() => this.#load(address, source), this.#shown ? SETTLE_MS : 0);
    }
    if (this.#shown?.source !== source) return false;
    const [x, y, wide, tall] = this.#shown.region;
    const { world, scale } = view;
    context.drawImage(
      this.#shown.image,
      ...[view.x(x * world.width), view.y(y * world.height), wide * world.width * scale, tall * world.height * scale],
    );
    return this.#shown.address === address;
  }

  cancel() {
    clearTimeout(this.#timer);
    this.#wanted = "";
  }

  /** One request at a time: each may cost the server a seek in a large video. */
  async #load(address, source) {
    if (this.#loading) return;
    this.#loading = true;
    try {
      const response = await fetch(address);
      this.problem = response.ok ? "" : await response.text();
      if (response.ok) {
        // The server rounds the region to whole pixels.
        const region = response.headers.get("X-Region").split(",").map(Number);
        this.#shown = { address, source, region, image: await createImageBitmap(await response.blob()) };
      }
    } catch {
      this.problem = "The server cannot be reached.";
    }
    this.#loading = false;
    if (this.#wanted !== address) this.cancel();
    this.onArrival();
  }
}

// Moves a view of the video: after one player, or after the play as a whole.

// Screen pixels for each of the source's: any closer shows nothing more.
const CLOSEST = 2.5;
const PLAY_SURROUND = 1.25;
const LOST_SECONDS = 2;

const centre = (row) => [row.left + row.width / 2, row.top + row.height / 2];

export class Camera {
  followsPlay = false;
  /** A zoom that waits for the canvas to have a size, or for the selected player's row to arrive. */
  #pending = null;
  #followsPlayer = false;
  #zoomedByClick = false;
  #sent = false;
  #lastFrame = -1;

  constructor(view) {
    this.view = view;
  }

  /** Whether the view was zoomed for the viewer, and has not been reset since. */
  get aimed() {
    return this.#sent || this.followsPlay;
  }

  /** Keep the selected player in view, taking this share of its height. A click only ever zooms in. */
  follow(share, byClick = false) {
    this.#pending = { share, byClick };
    this.#followsPlayer = true;
    this.#sent ||= share > 0;
  }

  /** Nobody is selected any more: undo the zoom that selecting brought. */
  release() {
    if (this.#zoomedByClick) this.view.reset();
    this.#sent &&= !this.#zoomedByClick && this.view.zoom > 1;
    this.#pending = null;
    this.#zoomedByClick = false;
  }

  /** The viewer zoomed or panned by hand. */
  takeOver(panned) {
    this.#sent ||= this.followsPlay;
    this.#followsPlayer &&= !panned;
    this.#zoomedByClick = this.followsPlay = false;
  }

  reset() {
    this.view.reset();
    this.#pending = null;
    this.#zoomedByClick = this.#sent = this.followsPlay = false;
  }

  /** Call before each drawing. */
  aim(clock, layers, selection) {
    const frames = Math.abs(clock.frame - this.#lastFrame);
    this.#lastFrame = clock.frame;
    // While playing the camera eases after its goal, so that a jittering box does not shake the picture.
    const ease = (perSecond) =>
      !clock.playing || frames > clock.fps / 2 ? 1 : Math.min(1, (perSecond * frames) / clock.fps);
    if (this.#followsPlayer && layers.includes(selection?.layer)) this.#afterPlayer(clock, selection, ease(5));
    else if (this.followsPlay) this.#afterPlay(clock, layers, ease(1.2));
    this.view.settle();
  }

  #afterPlayer(clock, { layer, track }, ease) {
    const [view, pending] = [this.view, this.#pending];
    const row = layer.rowNear(clock.frame, track, Math.ceil(LOST_SECONDS * clock.fps));
    if (!(row?.height > 0) || (pending && clock.frame !== clock.target)) return;
    if (pending) {
      const scale = (pending.share * Math.max(400, view.surface.height)) / Math.max(row.width, row.height);
      const zoom = Math.min(scale, CLOSEST) / view.fit;
      this.#zoomedByClick ||= pending.byClick && view.zoom === 1;
      if (zoom > view.zoom * 1.3 || !pending.byClick) view.zoom = zoom;
      this.#pending = null;
    }
    this.#towards(centre(row), pending ? 1 : ease);
  }

  #afterPlay(clock, layers, ease) {
    const { view } = this;
    const layer = layers.find((each) => each.visible && each.spec.hasBoxes);
    const places = (layer?.rows(clock.frame) ?? []).filter((row) => row.kind !== "ball" && row.height > 0).map(centre);
    if (places.length < 4) return;
    // The outermost on each side is left out: often a goalkeeper, or a false box.
    const [across, down] = [0, 1].map((axis) => {
      const sorted = places.map((place) => place[axis]).sort((a, b) => a - b);
      return { middle: (sorted[1] + sorted.at(-2)) / 2, size: PLAY_SURROUND * (sorted.at(-2) - sorted[1]) + 100 };
    });
    const zoom = Math.min(view.surface.width / across.size, view.surface.height / down.size, 1) / view.fit;
    const arrive = view.zoom === 1 ? 1 : ease;
    view.zoom += (zoom - view.zoom) * arrive;
    this.#towards([across.middle, down.middle], arrive);
  }

  #towards(goal, share) {
    this.view.centre = this.view.centre.map((value, axis) => value + (goal[axis] - value) * share);
  }
}

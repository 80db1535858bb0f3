// A second view of the match, kept in step with the first.

import { VideoClock } from "./clock.js";
import { clamp, element } from "./dom.js";
import { Layer } from "./layer.js";
import { Stage } from "./stage.js";

const RESEEK_SECONDS = 0.6;

export class LinkedView {
  #layer;

  constructor(scene, { clip, footage }) {
    this.url = footage.url;
    this.stage = new Stage(scene);
    this.clock = new VideoClock(footage, clip.fps, clip.frameCount, () => scene.redraw());
    this.#layer = new Layer(() => scene.redraw());
    this.stage.root.classList.add("linked");
  }

  update({ clip, footage, layer, offset }, palette) {
    this.offset = offset;
    this.stage.open(clip, footage, this.clock, layer ? [this.#layer.update(layer, clip, palette)] : []);
    this.stage.badges.replaceChildren(element("span", "badge", clip.title));
  }

  follow(leader) {
    const { clock } = this;
    const wanted = Math.round((leader.target / leader.fps + this.offset) * clock.fps);
    const covered = wanted >= 0 && wanted < clock.frameCount;
    const lag = (wanted - clock.target) / clock.fps;
    if (leader.playing && covered && !leader.waiting) {
      if (Math.abs(lag) > RESEEK_SECONDS && !clock.waiting) clock.seek(wanted);
      // A small drift is closed by running a little fast or slow, which does not stutter as a seek would.
      clock.setSpeed(leader.speed * (1 + clamp(Math.round(lag * 10) / 5, -0.4, 0.4)));
      if (wanted < clock.frameCount - 1) clock.play();
    } else {
      clock.pause();
      if (clock.target !== clock.bounded(wanted) || !this.started) clock.seek(wanted);
      this.started = true;
    }
    this.stage.draw();
    this.stage.root.dataset.frame = clock.frame;
    this.stage.root.classList.toggle("waiting", clock.waiting);
    this.stage.root.classList.toggle("outside", !covered);
  }

  destroy() {
    this.clock.destroy();
    this.stage.root.remove();
  }
}

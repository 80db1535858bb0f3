// The player: holds the clock, the selection and the options.

import { TimerClock, VideoClock } from "./clock.js";
import { Controls } from "./controls.js";
import { clamp, element, keptAlive } from "./dom.js";
import { giveKeysTo, keysAreFree } from "./keys.js";
import { Layer } from "./layer.js";
import { PANORAMA, arrange } from "./layout.js";
import { LinkedView } from "./linked.js";
import { PitchView, pitchWorld } from "./pitch.js";
import { Reporter, readAddress } from "./report.js";
import { Shapes } from "./shapes.js";
import { Stage } from "./stage.js";
import { Timeline } from "./timeline.js";

// How much of the picture's height a followed player takes.
const FOLLOWED_SHARE = 0.09;
const REPLAYED_SHARE = 0.22;
const PAGE_HEADING_PIXELS = 215;

class Player {
  layers = [];
  selection = null;
  options = { ids: true, trails: false };
  #hovered = null;
  #request = 0;
  #reporter = new Reporter(this);
  #scrubTimer = 0;
  #wasPlaying = false;

  constructor() {
    this.shapes = new Shapes(() => this.redraw());
    this.stage = new Stage(this);
    this.pitch = new PitchView(this);
    this.timeline = new Timeline((frame, details) => this.#scrub(frame, details));
    this.controls = new Controls(this);
    const { transport, extras, help } = this.controls;
    this.panels = element("div", "panels", this.stage.root, this.pitch.root, help);
    this.deck = element("div", "deck", this.timeline.root, transport, extras);
    this.root = Object.assign(element("div", "tl-frame tl-player", this.panels, this.deck), {
      tabIndex: 0,
      player: this,
    });
    this.root.addEventListener("pointerdown", () => giveKeysTo(this));
    this.root.addEventListener("fullscreenchange", () => this.#arrange());
    new ResizeObserver(() => requestAnimationFrame(() => this.#arrange())).observe(this.root);
  }

  update({ data, setStateValue, setTriggerValue }) {
    const before = this.data;
    this.data = data;
    this.#reporter.connect(setStateValue, setTriggerValue);
    const { clip, footage, palette } = data;
    const sameClip = before?.clip.id === clip.id;
    if (!before || keysAreFree()) giveKeysTo(this);
    const sameClock = sameClip && before.clip.fps === clip.fps && before.footage?.url === footage?.url;
    if (!sameClock) this.#openClock(sameClip ? this.clock.target : 0);
    if (!sameClip) this.stage.camera.reset();
    for (const name of ["pitch", "graph"]) {
      if (data.options[name] !== before?.options[name]) this.options[name] = data.options[name];
    }
    this.layers = data.layers.map((spec, index) =>
      (this.layers[index] ?? new Layer(() => this.redraw())).update(spec, clip, palette),
    );
    const index = this.layers.indexOf(this.selection?.layer);
    if (!sameClip || index < 0 || before.layers[index].identity !== data.layers[index].identity) this.selection = null;
    this.shapes.update(data);
    this.stage.open(clip, footage, this.clock, this.layers);
    const trackedBefore = sameClip && before.layers.some((layer) => layer.hasBoxes);
    if (!trackedBefore)
      this.stage.camera.followsPlay = this.canFollowPlay && clip.width > PANORAMA * clip.height && !data.shapes.length;
    this.pitch.open(data.pitch, palette);
    this.timeline.update(data);
    this.#openLinked(data.linked);
    if (data.serial !== before?.serial) {
      if (data.cue) this.#follow(data.cue);
      if (data.reveal) requestAnimationFrame(() => this.#reveal());
      // Python takes the player to be where it was sent, so only a move from there is reported.
      this.#reporter.assumeKnown();
      if (!data.cue && !before && data.url) this.#followAddress();
    }
    this.#changed();
  }

  destroy() {
    this.clock.destroy();
    this.#reporter.destroy();
    this.linked?.destroy();
    clearTimeout(this.#scrubTimer);
    cancelAnimationFrame(this.#request);
  }

  get hasPicture() {
    return Boolean(this.data.footage) || (!this.hasPitch && this.data.clip.width > 0);
  }

  get hasPitch() {
    return this.layers.some((layer) => layer.spec.hasPositions) || this.data.options.pitch;
  }

  get canFollowPlay() {
    return this.hasPicture && this.layers.some(({ spec }) => spec.hasBoxes && !spec.single);
  }

  get mainView() {
    return (this.hasPicture ? this.stage : this.pitch).view;
  }

  togglePlay() {
    if (this.clock.playing) this.clock.pause();
    else this.clock.play();
    this.redraw();
  }

  seek(frame) {
    const { clock } = this;
    if (clock.loop && (frame < clock.loop[0] || frame >= clock.loop[1])) clock.loop = null;
    clock.seek(frame);
    this.#reporter.soon();
  }

  step(frames) {
    this.clock.pause();
    this.seek(this.clock.target + frames);
  }

  setSpeed(speed) {
    this.clock.setSpeed(speed);
    this.#changed();
  }

  stopLooping() {
    this.clock.loop = null;
    this.redraw();
  }

  /** A factor of 0 shows everything. */
  zoomBy(factor) {
    this.stage.camera.takeOver(false);
    if (factor) this.mainView.zoomBy(factor);
    else for (const view of [this.stage.camera, this.pitch.view, this.linked?.stage.camera]) view?.reset();
    this.#arrange();
    this.redraw();
  }

  toggleFollowPlay() {
    const { camera } = this.stage;
    const wanted = !camera.followsPlay && this.canFollowPlay;
    camera.reset();
    camera.followsPlay = wanted;
    this.#changed();
  }

  toggleFullScreen() {
    if (this.root.matches(":fullscreen")) document.exitFullscreen();
    else this.root.requestFullscreen();
  }

  setOption(name, value) {
    this.options[name] = value;
    this.#changed();
  }

  toggleLayer(index) {
    this.layers[index].visible = !this.layers[index].visible;
    this.#changed();
  }

  toggleGroup(group) {
    if (!this.shapes.hidden.delete(group)) this.shapes.hidden.add(group);
    this.#changed();
  }

  /** Of the rows that `accepts`, the nearest in the first visible layer that has any. */
  nearest(accepts, distance) {
    for (const layer of this.layers.filter((each) => each.visible)) {
      const rows = layer.rows(this.clock.frame).filter((row) => row.track >= 0 && accepts(row));
      if (rows.length) return { layer, track: rows.sort((a, b) => distance(a) - distance(b))[0].track };
    }
    return null;
  }

  choose(hit, second = false) {
    const { selection } = this;
    if (second && selection) {
      if (hit?.layer === selection.layer && hit.track !== selection.track) selection.other = hit.track;
    } else {
      this.selection = hit && { ...hit, other: null };
      if (hit) this.stage.camera.follow(FOLLOWED_SHARE, true);
      else this.stage.camera.release();
    }
    this.#changed();
  }

  hover(hit, canvas) {
    canvas.classList.toggle("pointing", Boolean(hit));
    if (hit?.layer === this.#hovered?.layer && hit?.track === this.#hovered?.track) return;
    this.#hovered = hit;
    this.redraw();
  }

  isSelected(layer, track) {
    return this.selection?.layer === layer && (this.selection.track === track || this.selection.other === track);
  }

  isHovered(layer, track) {
    return this.#hovered?.layer === layer && this.#hovered.track === track;
  }

  /** The second of two selected players gets a colour of its own, or a swap of team-mates could not be seen. */
  colour(layer, row) {
    const second =
      this.selection?.layer === layer && this.selection.other === row.track && layer.spec.colour === "team";
    return second ? this.data.palette.second : layer.colour(row);
  }

  /** Opacity: what the viewer is looking at, and errors, stand out from the rest. */
  emphasis(layer, row) {
    const main = this.isSelected(layer, row.track) || layer.spec.single || row.kind === "ball" || layer.isError(row);
    return (main ? 1 : this.selection ? 0.65 : 1) * (row.faint ? 0.8 : 1);
  }

  allows({ needs, enabled }) {
    const selected =
      this.selection?.layer === this.layers[0] && this.selection ? 1 + (this.selection.other !== null) : 0;
    return enabled && selected >= needs;
  }

  act(action) {
    if (this.allows(action)) this.#reporter.act(action);
  }

  redraw() {
    this.#request ||= requestAnimationFrame(() => this.draw());
  }

  draw() {
    cancelAnimationFrame(this.#request);
    this.#request = 0;
    const { clock } = this;
    if (!this.root.isConnected) return;
    this.stage.draw();
    this.pitch.draw();
    this.linked?.follow(clock);
    this.#showTarget();
    if (this.#wasPlaying && !clock.playing) this.#reporter.soon();
    this.#wasPlaying = clock.playing;
    const shown = clock.picture || !this.data.footage ? clock.frame : "";
    Object.assign(this.root.dataset, { frame: shown, playing: clock.playing, track: this.selection?.track ?? "" });
  }

  #showTarget() {
    this.timeline.show(this.clock.target, this.clock.loop);
    this.controls.tick();
    this.stage.root.classList.toggle("waiting", this.clock.waiting);
  }

  #openClock(frame) {
    const { clip, footage } = this.data;
    const speed = this.clock?.speed ?? 1;
    // A new picture is drawn at once: waiting for the next animation frame could let the one after it overtake.
    const drawings = { now: () => this.draw(), soon: () => this.redraw(), target: () => this.#showTarget() };
    const onChange = (when = "soon") => drawings[when]();
    this.clock?.destroy();
    this.clock = footage
      ? new VideoClock(footage, clip.fps, clip.frameCount, onChange)
      : new TimerClock(clip.fps, clip.frameCount, onChange);
    this.clock.setSpeed(speed);
    this.clock.seek(frame);
  }

  #openLinked(linked) {
    if (this.linked && this.linked.url !== linked?.footage.url) {
      this.linked.destroy();
      this.linked = null;
    }
    if (!linked) return;
    this.linked ??= new LinkedView(this, linked);
    this.linked.update(linked, this.data.palette);
    if (!this.linked.stage.root.parentNode) this.panels.append(this.linked.stage.root);
  }

  #follow({ frame, track, layer, other, play, loop, zoom }) {
    const { clock, stage } = this;
    clock.pause();
    clock.loop = loop && [clamp(loop[0], 0, clock.frameCount - 1), clamp(loop[1], 1, clock.frameCount)];
    this.selection = track !== null && this.layers[layer] ? { layer: this.layers[layer], track, other } : null;
    if (this.selection) stage.camera.follow(zoom ? REPLAYED_SHARE : 0, !zoom);
    else stage.camera.release();
    clock.seek(frame);
    this.root.dataset.cueFrame = clock.target;
    if (play) clock.play();
  }

  #reveal() {
    giveKeysTo(this);
    const { top, bottom, height } = this.panels.getBoundingClientRect();
    const seen = Math.min(bottom, innerHeight) - Math.max(top, 0);
    if (seen < 0.75 * Math.min(height, innerHeight)) this.root.scrollIntoView({ behavior: "smooth", block: "center" });
  }

  #followAddress() {
    this.#follow({ ...readAddress(this.data.clip.id), layer: 0, other: null, loop: null });
    if (this.selection) this.stage.camera.follow(FOLLOWED_SHARE, true);
  }

  #scrub(frame, { track, scrubbing }) {
    // Dragging faster than frames arrive would show none of them, so a seek under way is let finish.
    clearTimeout(this.#scrubTimer);
    if (scrubbing && this.clock.waiting) this.#scrubTimer = setTimeout(() => this.seek(frame), 80);
    else this.seek(frame);
    if (track != null && this.layers.length) this.choose({ layer: this.layers[0], track });
  }

  #changed() {
    const { clip } = this.data;
    this.stage.root.hidden = !this.hasPicture;
    this.pitch.root.hidden = this.hasPicture && !(this.options.pitch && this.hasPitch);
    for (const panel of [this.stage, this.pitch]) panel.badges.replaceChildren();
    const badges = [
      clip.simulated && "Simulated",
      this.data.condition,
      this.data.problem ?? (!this.data.footage && this.hasPicture && "No video"),
    ];
    (this.hasPicture ? this.stage : this.pitch).badges.append(
      ...badges.filter(Boolean).map((text) => element("span", "badge", text)),
    );
    this.controls.rebuild();
    this.#arrange();
    this.#reporter.soon();
    this.redraw();
  }

  #arrange() {
    const shape = ({ width, height }) => width / height;
    // Zoomed in, a panorama no longer needs a flat row of its own.
    const widest = !this.stage.camera.aimed ? Infinity : this.pitch.root.hidden ? PANORAMA : 2.1;
    const panels = [
      [this.stage.root, Math.min(shape(this.data.clip), widest)],
      ...(this.linked ? [[this.linked.stage.root, shape(this.linked.stage.clip)]] : []),
      [this.pitch.root, shape(pitchWorld(this.data.pitch))],
    ];
    const full = this.root.matches(":fullscreen");
    const room = innerHeight - this.deck.offsetHeight;
    const tallest = full ? room : Math.min(this.data.height, Math.max(340, room - PAGE_HEADING_PIXELS));
    arrange(
      this.panels,
      panels.filter(([node]) => !node.hidden),
      tallest,
    );
  }
}

export default keptAlive(Player);

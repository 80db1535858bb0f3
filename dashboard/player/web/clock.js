// The two clocks that a player can run on. `frame` is the one on screen, and `target` the one last asked for.
// `onChange` asks for a drawing: "now", "soon" (the default), or only of the "target" on the timeline.

import { clamp } from "./dom.js";
import { stampedFrame } from "./stamp.js";
import { Stream } from "./stream.js";

const AHEAD_SECONDS = 4;

class Clock {
  frame = 0;
  target = 0;
  playing = false;
  speed = 1;
  loop = null;
  picture = null;
  problem = "";

  constructor(fps, frameCount, onChange) {
    Object.assign(this, { fps, frameCount, onChange });
  }

  /** Where playing starts: back at the beginning once the end has been reached. */
  get resumeFrame() {
    const [start, stop] = this.loop ?? [0, this.frameCount];
    return this.target >= stop - 1 ? start : this.target;
  }

  bounded(frame) {
    return clamp(Math.round(frame), 0, this.frameCount - 1);
  }
}

/** For tracks without video. */
export class TimerClock extends Clock {
  /** How far the time is towards the next frame, for smooth motion from sparse samples. */
  fraction = 0;
  waiting = false;
  #request = 0;

  seek(frame) {
    this.frame = this.target = this.bounded(frame);
    this.fraction = 0;
    this.onChange();
  }

  play() {
    if (this.playing) return;
    this.playing = true;
    this.seek(this.resumeFrame);
    let before = performance.now();
    const advance = (now) => {
      this.#advance(this.frame + this.fraction + (clamp(now - before, 0, 1000) / 1000) * this.fps * this.speed);
      before = now;
      if (this.playing) this.#request = requestAnimationFrame(advance);
    };
    this.#request = requestAnimationFrame(advance);
  }

  pause() {
    this.destroy();
    this.seek(this.frame);
  }

  setSpeed(speed) {
    this.speed = speed;
  }

  destroy() {
    this.playing = false;
    cancelAnimationFrame(this.#request);
  }

  #advance(position) {
    if (this.loop && position >= this.loop[1]) position = this.loop[0];
    if (position >= this.frameCount) return this.pause();
    const moved = Math.floor(position) !== this.frame;
    this.frame = this.target = Math.floor(position);
    this.fraction = position - this.frame;
    if (moved || this.fps * this.speed < 24) this.onChange("now");
  }
}

/** The picture and its number are taken from the video as one object, so an overlay cannot slip to another frame. */
export class VideoClock extends Clock {
  #video = document.createElement("video");
  #seeking = true;
  /** The target's segment has yet to arrive. Sent there early, a browser settles for a nearby frame that it has. */
  #unsent = true;
  /** Until then there is no picture to take, even when a seek has ended. */
  #hasPresented = false;
  #destroyed = false;
  #request = 0;

  constructor(footage, fps, frameCount, onChange) {
    super(fps, frameCount, onChange);
    const video = Object.assign(this.#video, { muted: true, playsInline: true });
    const complain = (problem) => {
      if (problem === this.problem) return;
      this.problem = problem;
      onChange();
    };
    this.tick = footage.tick;
    this.stream = new Stream(video, { ...footage, fps, frameCount }, complain, () => this.#send());
    const presented = () => {
      if (this.#destroyed) return;
      video.requestVideoFrameCallback(presented);
      this.#hasPresented = true;
      this.#capture();
    };
    video.requestVideoFrameCallback(presented);
    video.addEventListener("loadedmetadata", () => this.#send());
    video.addEventListener("seeked", () => this.#hasPresented && this.#capture());
    video.addEventListener("ended", () => this.#ended());
    video.addEventListener("waiting", () => this.playing && onChange());
    video.addEventListener("error", () => complain("This browser cannot play H.264 video."));
    this.setSpeed(1);
  }

  get waiting() {
    return !this.problem && (this.#seeking || (this.playing && this.#video.readyState < 3));
  }

  get fraction() {
    const smooth = this.playing && !this.#seeking && this.#sparse;
    return smooth ? clamp(this.#video.currentTime / this.tick - this.frame, 0, 1) : 0;
  }

  seek(frame) {
    this.target = this.bounded(frame);
    this.#seeking = this.#unsent = true;
    if (!this.picture) this.frame = this.target;
    this.#send();
    this.#feed();
    this.onChange(this.playing || !this.picture ? "soon" : "target");
  }

  play() {
    if (this.playing) return;
    if (this.resumeFrame !== this.target) this.seek(this.resumeFrame);
    this.playing = true;
    if (!this.#unsent) this.#start();
    this.#feed();
    this.#betweenFrames();
  }

  pause() {
    if (!this.playing) return;
    this.playing = false;
    this.#video.pause();
    this.seek(this.target);
  }

  setSpeed(speed) {
    this.speed = speed;
    this.#video.playbackRate = this.#video.defaultPlaybackRate = clamp(speed * this.fps * this.tick, 0.0625, 16);
  }

  destroy() {
    this.#destroyed = true;
    this.playing = false;
    this.stream.destroy();
    this.picture?.close();
    this.picture = null;
  }

  get #sparse() {
    return this.fps * this.speed < 20;
  }

  #send() {
    if (!this.#unsent) return;
    if (!this.#video.readyState || !this.stream.has(this.target)) return this.#video.pause();
    this.#unsent = false;
    this.#video.currentTime = (this.target + 0.5) * this.tick;
    if (this.playing) this.#start();
  }

  #start() {
    // A pause before the video has started rejects this promise, which is no fault.
    this.#video.play().catch(() => {});
  }

  #betweenFrames() {
    cancelAnimationFrame(this.#request);
    if (!this.playing) return;
    if (this.#sparse) this.onChange();
    this.#request = requestAnimationFrame(() => this.#betweenFrames());
  }

  #feed() {
    this.stream.want(this.target, this.loop, this.playing ? AHEAD_SECONDS * this.speed : this.#seeking ? 0 : 1);
  }

  #ended() {
    if (!this.playing || this.#unsent) return;
    this.playing = Boolean(this.loop);
    this.seek(this.loop?.[0] ?? this.frameCount - 1);
  }

  /** Firefox's timestamp is in whole seconds, and its `mediaTime` runs ahead of a playing picture. */
  #numberOf(picture) {
    const inMicroseconds = picture.timestamp > this.frameCount * this.tick;
    return inMicroseconds ? Math.floor(picture.timestamp / 1e6 / this.tick + 0.25) : stampedFrame(picture);
  }

  #capture() {
    if (this.#destroyed || this.#unsent || this.#video.readyState < 2) return;
    const picture = new VideoFrame(this.#video);
    const frame = this.bounded(this.#numberOf(picture));
    const lead = frame - this.target;
    const leftOver = this.#video.seeking || lead < 0 || frame > this.#video.currentTime / this.tick + 2;
    const arrived = this.playing ? !leftOver : lead === 0;
    if (this.#seeking ? !arrived : frame === this.frame) return picture.close();
    if (this.playing && this.loop && frame >= this.loop[1]) {
      picture.close();
      return this.seek(this.loop[0]);
    }
    this.picture?.close();
    this.picture = picture;
    this.frame = this.target = frame;
    this.#seeking = false;
    this.#feed();
    this.onChange("now");
  }
}

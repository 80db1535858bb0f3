// Feeds a <video> with segments of the playback copy, nearest to the playhead first.

import { fetchBytes } from "./dom.js";

const CODEC = 'video/mp4; codecs="avc1.640033"';
// A decoder holds back up to this many frames until it is given the next ones.
const HELD_FRAMES = 16;
const RETRY_MS = 3000;

export class Stream {
  #source = new (window.MediaSource ?? window.ManagedMediaSource)();
  #buffer = null;
  #fetching = new Set();
  #arrived = new Map();
  #appending = null;
  #wanted = [];
  #resting = false;

  constructor(video, { url, segmentFrames, tick, frameCount, fps }, onProblem, onBuffered) {
    Object.assign(this, { video, url, segmentFrames, tick, frameCount, fps, onProblem, onBuffered });
    this.last = this.#segmentOf(frameCount - 1);
    video.disableRemotePlayback = true;
    video.src = URL.createObjectURL(this.#source);
    this.#source.addEventListener("sourceopen", () => this.#open(), { once: true });
  }

  /** Say where the playhead is, which frames it repeats, if any, and how many seconds to read ahead. */
  want(frame, loop, seconds) {
    const [first, last] = loop ? [this.#segmentOf(loop[0]), this.#segmentOf(loop[1] - 1)] : [0, this.last];
    const here = this.#segmentOf(frame);
    const ahead = this.#segmentOf(frame + HELD_FRAMES + seconds * this.fps) - here;
    const wanted = [];
    for (let index = here; index <= here + ahead; index++) {
      wanted.push(loop && index > last ? first + ((index - last - 1) % (last - first + 1)) : index);
    }
    if (loop && ahead) wanted.splice(2, 0, Math.min(last + 1, here + 2));
    this.#wanted = wanted.filter((index) => index <= this.last);
    this.#pump();
  }

  has(frame) {
    return this.#holds(this.#segmentOf(frame));
  }

  destroy() {
    this.#buffer = null;
    URL.revokeObjectURL(this.video.src);
    this.video.removeAttribute("src");
    this.video.load();
  }

  #segmentOf(frame) {
    return Math.floor(frame / this.segmentFrames);
  }

  #open() {
    this.#source.duration = this.frameCount * this.tick;
    this.#buffer = this.#source.addSourceBuffer(CODEC);
    this.#buffer.addEventListener("updateend", () => {
      this.#appending = null;
      this.onBuffered();
      this.#pump();
    });
    this.#pump();
  }

  /** Asked of the browser, which drops segments as it sees fit. */
  #holds(index) {
    const start = (index * this.segmentFrames + 0.5) * this.tick;
    const end = (Math.min((index + 1) * this.segmentFrames, this.frameCount) - 0.5) * this.tick;
    const ranges = this.#buffer?.buffered ?? [];
    for (let range = 0; range < ranges.length; range++) {
      if (ranges.start(range) <= start && end <= ranges.end(range)) return true;
    }
    return false;
  }

  #pump() {
    if (!this.#buffer || this.video.error) return;
    if (!this.#buffer.updating) this.#append();
    const underWay = (index) => this.#fetching.has(index) || this.#arrived.has(index) || this.#appending === index;
    const next = this.#wanted.find((index) => !underWay(index) && !this.#holds(index));
    // Reading ahead takes one request at a time, so that a seek never queues behind it.
    if (next !== undefined && !this.#resting && this.#fetching.size < (next === this.#wanted[0] ? 2 : 1)) {
      this.#fetch(next);
    }
  }

  #append() {
    const [index, bytes] = this.#arrived.entries().next().value ?? [];
    if (bytes) {
      this.#arrived.delete(index);
      this.#buffer.timestampOffset = index * this.segmentFrames * this.tick;
      this.#buffer.appendBuffer(bytes);
      this.#appending = index;
    } else if (this.#source.readyState === "open" && this.#holds(this.last)) {
      this.#source.endOfStream();
    }
  }

  async #fetch(index) {
    this.#fetching.add(index);
    try {
      // The browser keeps segments, and a clip's rate can be corrected.
      this.#arrived.set(index, await fetchBytes(`${this.url}/segments/${index}.mp4?tick=${this.tick}`));
      this.onProblem("");
    } catch (error) {
      this.onProblem(error instanceof TypeError ? "The server cannot be reached." : error.message);
      this.#resting = true;
      await new Promise((resolve) => setTimeout(resolve, RETRY_MS));
      this.#resting = false;
    }
    this.#fetching.delete(index);
    this.#pump();
  }
}

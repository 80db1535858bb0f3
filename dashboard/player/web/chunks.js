// Per-frame data, fetched in chunks around the playhead. The formats are written by chunks.py.

import { fetchBytes } from "./dom.js";

const KEPT_CHUNKS = 24;
const RETRY_MS = 3000;

export class Chunks {
  #loaded = new Map();
  #outdated = new Map();
  #asked = new Set();

  constructor(parse, onArrival) {
    Object.assign(this, { parse, onArrival });
  }

  /** With `bridge`, the last address's chunks stay on screen until these arrive, so that an edit does not flicker. */
  open({ url, frames }, frameCount, bridge = false) {
    if (url === this.url) return;
    Object.assign(this, { url, frames, frameCount });
    this.#outdated = bridge ? this.#loaded : new Map();
    this.#loaded = new Map();
    this.#asked = new Set();
  }

  at(frame) {
    const index = Math.floor(frame / this.frames);
    if (frame < 0 || frame >= this.frameCount) return undefined;
    if (!this.#asked.has(index)) this.#fetch(index);
    return this.#loaded.get(index) ?? this.#outdated.get(index);
  }

  /** The chunk of this frame, with the next one on its way. */
  around(frame) {
    const chunk = this.at(frame);
    this.at(frame + this.frames);
    return chunk;
  }

  async #fetch(index) {
    const [loaded, asked] = [this.#loaded, this.#asked];
    asked.add(index);
    try {
      loaded.set(index, this.parse(await fetchBytes(`${this.url}/${index}`)));
    } catch {
      setTimeout(() => asked.delete(index), RETRY_MS);
      return;
    }
    if (loaded.size > KEPT_CHUNKS) {
      const [farthest] = [...loaded.keys()].sort((a, b) => Math.abs(b - index) - Math.abs(a - index));
      loaded.delete(farthest);
      asked.delete(farthest);
    }
    this.onArrival();
  }
}

function append(map, key, value) {
  if (map.has(key)) map.get(key).push(value);
  else map.set(key, [value]);
}

const KINDS = ["player", "goalkeeper", "referee", "ball"];

/** Rows by frame. Unknown numbers are NaN. */
export function parseTracks(bytes) {
  const [whole, real] = [new Int32Array(bytes), new Float32Array(bytes)];
  const frames = new Map();
  for (let at = 0; at < whole.length; at += 10) {
    const code = whole[at + 2];
    append(frames, whole[at], {
      track: whole[at + 1],
      kind: KINDS[code & 3],
      team: ((code >> 2) & 3) - 1,
      faint: Boolean(code & 16),
      outcome: code >> 5,
      left: real[at + 3],
      top: real[at + 4],
      width: real[at + 5],
      height: real[at + 6],
      x: real[at + 7],
      y: real[at + 8],
      z: real[at + 9],
    });
  }
  return frames;
}

/** By frame: edges between two tracks, and the team of each absent node. */
export function parseGraph(bytes) {
  const values = new Int32Array(bytes);
  const [edges, absent] = [new Map(), new Map()];
  for (let at = 0; at < values.length; at += 4) {
    const [frame, track, other, team] = [values[at], values[at + 1], values[at + 2], values[at + 3]];
    if (other < 0) append(absent, frame, team);
    else append(edges, frame, { track, other, team });
  }
  return { edges, absent };
}

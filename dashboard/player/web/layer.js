// One set of tracks: its rows by frame, and how each looks.

import { Chunks, parseGraph, parseTracks } from "./chunks.js";

const TRAIL_POINTS = 18;
const NONE = [];

function identityColour(track) {
  const hue = (Math.abs(track) * 137.508) % 360;
  const channel = (offset) => {
    const turn = (offset + hue / 30) % 12;
    const value = 0.66 - 0.3 * Math.max(-1, Math.min(turn - 3, 9 - turn, 1));
    return Math.round(255 * value)
      .toString(16)
      .padStart(2, "0");
  };
  return `#${channel(0)}${channel(8)}${channel(4)}`;
}

export class Layer {
  constructor(onArrival) {
    this.tracks = new Chunks(parseTracks, onArrival);
    this.graph = new Chunks(parseGraph, onArrival);
  }

  update(spec, clip, palette) {
    if (spec.visible !== this.spec?.visible || spec.label !== this.spec.label) this.visible = spec.visible;
    this.tracks.open(spec.chunks, clip.frameCount, spec.identity === this.spec?.identity);
    Object.assign(this, { spec, clip, palette });
    return this;
  }

  rows(frame) {
    return this.tracks.around(frame)?.get(frame) ?? NONE;
  }

  row(frame, track) {
    return this.tracks
      .at(frame)
      ?.get(frame)
      ?.find((row) => row.track === track);
  }

  /** The track's row on the nearest frame that has one. */
  rowNear(frame, track, reach) {
    for (let away = 0; away <= reach; away++) {
      const row = this.row(frame - away, track) ?? this.row(frame + away, track);
      if (row) return row;
    }
  }

  formation(frame, rule) {
    this.graph.open({ ...this.spec.chunks, url: `${this.spec.graph}/${rule}` }, this.clip.frameCount);
    const chunk = this.graph.around(frame);
    return { edges: chunk?.edges.get(frame) ?? NONE, absent: chunk?.absent.get(frame) ?? NONE };
  }

  /** Where a track was over the last seconds, oldest first. `place` gives a row's point. */
  past(frame, track, seconds, place) {
    const span = Math.round(seconds * this.clip.fps);
    const step = Math.max(1, Math.round(span / TRAIL_POINTS));
    const points = [];
    // Samples sit on fixed frames, or the line would shimmer as it moves.
    for (let at = Math.ceil((frame - span) / step) * step; at < frame + step; at += step) {
      const row = this.row(Math.min(at, frame), track);
      points.push(row ? place(row) : [NaN, NaN]);
    }
    return points;
  }

  colour(row) {
    const { palette } = this;
    const rule = this.spec.colour;
    if (rule === "outcome") return palette.outcomes[row.outcome].colour;
    if (rule.startsWith("#")) return rule;
    if (row.kind === "ball") return palette.ball;
    if (rule === "identity") return identityColour(row.track);
    return row.kind === "referee" ? palette.referee : (this.clip.teams[row.team]?.colour ?? palette.noTeam);
  }

  isError(row) {
    return this.spec.colour === "outcome" && this.palette.outcomes[row.outcome].error;
  }

  /** The shirt number where it is known, else the ID. */
  number(track) {
    return String(this.spec.roster[track]?.number ?? track);
  }

  name(track) {
    return this.spec.roster[track]?.label ?? String(track);
  }

  describe(row) {
    const team = this.clip.teams[row.team]?.name;
    const outcome = this.spec.colour === "outcome" && this.palette.outcomes[row.outcome].label;
    return [row.kind === "player" ? "" : row.kind, team, outcome].filter(Boolean).join(" · ");
  }
}

// Tells Python, and the address bar, where the viewer is. Each report reruns the page, so they are few.

const SETTLE_MS = 250;
const ANSWER_MS = 1500;

/** The frame and track that the address names, if it is about this clip. */
export function readAddress(clip) {
  const query = new URLSearchParams(location.search);
  const ours = (query.get("clip") ?? clip) === clip;
  const number = (name) => (ours && /^\d+$/.test(query.get(name)) ? Number(query.get(name)) : null);
  return { frame: number("frame") ?? 0, track: number("track") };
}

function writeAddress(clip, { frame, track, layer }) {
  const address = new URL(location.href);
  address.searchParams.set("clip", clip);
  address.searchParams.set("frame", frame);
  if (track === null || layer !== 0) address.searchParams.delete("track");
  else address.searchParams.set("track", track);
  history.replaceState(history.state, "", address);
}

export class Reporter {
  #known = {};
  #timer = 0;
  #busyUntil = 0;

  constructor(player) {
    this.player = player;
  }

  /** Call with each answer from Python. */
  connect(setStateValue, setTriggerValue) {
    Object.assign(this, { setStateValue, setTriggerValue });
    this.#busyUntil = 0;
  }

  assumeKnown() {
    this.#known = this.#state;
  }

  /** Report once the viewer has settled. */
  soon() {
    clearTimeout(this.#timer);
    this.#timer = setTimeout(() => {
      const { root, data } = this.player;
      const state = this.#state;
      if (!root.isConnected) return;
      if (data.url) writeAddress(data.clip.id, state);
      // While playing only a new selection is news: the frame moves on by itself.
      const names = state.playing ? ["track", "layer", "other"] : Object.keys(state);
      if (data.listen && names.some((name) => state[name] !== this.#known[name])) this.#send();
    }, SETTLE_MS);
  }

  act({ name, needs }) {
    // An edit waits for the answer to the last one, or a doubled key press would settle a doubt unseen.
    if (needs && performance.now() < this.#busyUntil) return;
    this.#busyUntil = performance.now() + ANSWER_MS;
    this.#send();
    this.setTriggerValue("action", name);
  }

  get #state() {
    const { clock, selection, layers } = this.player;
    const { track = null, other = null, layer } = selection ?? {};
    return { frame: clock.target, playing: clock.playing, track, layer: Math.max(0, layers.indexOf(layer)), other };
  }

  #send() {
    this.assumeKnown();
    this.setStateValue("position", { ...this.#known, serial: this.player.data.serial });
  }
}

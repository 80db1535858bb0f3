// Tells Python, and the address bar, where the viewer is. Each report reruns the page, so they are few.

const SETTLE_MS = 250;
const ANSWER_MS = 1500;
// What on the page may act on the playhead, by the event that comes just before it does.
const ABOUT_TO_ACT = {
  click: "button",
  pointerup: "[role=option]",
  pointerover: "a[href*='frame=']",
  keydown: "input, textarea, [role=option]",
};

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
  #page = location.pathname;
  #timer = 0;
  #busyUntil = 0;
  #listening = new AbortController();
  #reruns = new MutationObserver(() => this.#mendAddress());

  constructor(player) {
    this.player = player;
    for (const type of Object.keys(ABOUT_TO_ACT)) {
      addEventListener(type, (event) => this.#beforeControl(event), { capture: true, signal: this.#listening.signal });
    }
    this.#reruns.observe(document.querySelector("[data-testid=stApp]"), {
      attributeFilter: ["data-test-script-state"],
    });
  }

  destroy() {
    this.#listening.abort();
    this.#reruns.disconnect();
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

  /** Playing is not reported, so a control on the page would act on the last pause if it were not told first. */
  #beforeControl(event) {
    const { type, key, target, relatedTarget, isTrusted } = event;
    const { root, data } = this.player;
    const control = target.closest?.(ABOUT_TO_ACT[type]);
    if (!control || !isTrusted || control.contains(relatedTarget ?? null)) return;
    if (type === "keydown" && key !== "Enter") return;
    if (!root.isConnected || !(type === "pointerover" ? data.listen : data.beforeControls)) return;
    // A report would close an open dialog.
    if (this.#state.frame === this.#known.frame || document.querySelector("[data-testid=stDialog]")) return;
    this.#send();
    // Streamlit sends a form at once but a report on a timer, and the report's rerun would cut the form's short.
    if (control.closest("[data-testid=stForm]")) {
      event.stopImmediatePropagation();
      setTimeout(() => target.dispatchEvent(new event.constructor(type, event)));
    }
  }

  /** Python writes its own copy of the address whenever it changes a part, and that copy has an old frame. */
  #mendAddress() {
    const { root, data } = this.player;
    if (!root.isConnected || !data.url || location.pathname !== this.#page) return;
    if (new URLSearchParams(location.search).get("clip") === data.clip.id) writeAddress(data.clip.id, this.#state);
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

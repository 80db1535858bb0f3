// The rows of buttons under the timeline: transport, legend and the page's own actions.

import { button, clockText, element, icon, setText, swatch } from "./dom.js";
import { SHORTCUTS, SPEEDS, keyName } from "./keys.js";

const GRAPHS = { "": "No formation lines", roles: "Lines by role", nearest: "Lines to nearest" };

function menu(title, choices, onChange) {
  const node = element("select", "", ...choices.map(([value, label]) => new Option(label, value)));
  node.title = title;
  node.setAttribute("aria-label", title);
  node.addEventListener("change", () => onChange(node.value));
  return node;
}

function toggle(title, on, onClick, ...children) {
  const node = button("chip", title, onClick, ...children);
  node.setAttribute("aria-pressed", on);
  return node;
}

export class Controls {
  #playing = null;

  constructor(player) {
    this.player = player;
    this.play = button("icon main", "Play or pause (Space)", () => player.togglePlay());
    this.time = element("span", "time");
    this.length = element("span", "muted");
    this.frame = element("span", "muted frame");
    this.speed = menu(
      "Speed",
      SPEEDS.map((speed) => [speed, `${speed}×`]),
      (speed) => player.setSpeed(Number(speed)),
    );
    this.loop = button(
      "chip on fixed",
      "Stop repeating (L)",
      () => player.stopLooping(),
      icon("loop"),
      element("span", "wide", "Repeating"),
    );
    this.zoom = button("zoom", "Show the whole picture (0)", () => player.zoomBy(0));
    this.followPlay = toggle("Keep the players in view (A)", false, () => player.toggleFollowPlay(), "Follow play");
    this.selected = element("div", "selected");
    const rows = SHORTCUTS.map(({ keys, does }) => element("div", "", element("kbd", "", keys), does));
    this.help = Object.assign(element("div", "help", ...rows), { hidden: true });
    this.transport = element(
      "div",
      "row transport",
      this.play,
      button("icon", "One frame back (←)", () => player.step(-1), icon("back")),
      button("icon", "One frame on (→)", () => player.step(1), icon("forward")),
      element("span", "clock", this.time, this.length, this.frame),
      this.speed,
      this.loop,
      this.selected,
      button("icon", "Zoom out (−)", () => player.zoomBy(1 / 1.6), icon("minus")),
      this.zoom,
      button("icon", "Zoom in (+)", () => player.zoomBy(1.6), icon("plus")),
      button("icon", "Keyboard shortcuts (?)", () => this.toggleHelp(), icon("keys")),
      button("icon", "Full screen (F)", () => player.toggleFullScreen(), icon("expand")),
    );
    this.legend = element("div", "legend");
    this.actions = element("div", "actions");
    this.extras = element("div", "row extras", this.legend, this.actions);
  }

  toggleHelp() {
    this.help.hidden = !this.help.hidden;
  }

  /** What changes with every frame. */
  tick() {
    const { clock, data, mainView, selection } = this.player;
    if (clock.playing !== this.#playing) this.play.replaceChildren(icon(clock.playing ? "pause" : "play"));
    this.#playing = clock.playing;
    setText(this.time, clockText(clock.target / clock.fps));
    setText(this.length, ` / ${clockText(data.clip.frameCount / clock.fps)}`);
    setText(this.frame, `frame ${clock.target}`);
    setText(this.zoom, mainView.zoom > 1 ? `${mainView.zoom.toFixed(1)}×` : "Fit");
    this.loop.hidden = !clock.loop;
    const following = String(this.player.stage.camera.followsPlay);
    if (this.followPlay.ariaPressed !== following) this.followPlay.ariaPressed = following;
    if (selection) {
      const row = selection.layer.row(clock.frame, selection.track);
      setText(this.detail, row ? selection.layer.describe(row) : "not in this frame");
    }
  }

  /** What changes with the data, the selection or an option. */
  rebuild() {
    const { player } = this;
    const focusable = () => [...this.extras.querySelectorAll("button, select")];
    const focused = focusable().findIndex((node) => node.matches(":focus"));
    this.speed.value = player.clock.speed;
    this.#showSelection();
    this.legend.replaceChildren(
      ...this.#switches(),
      element("span", "keys", ...this.#colourKeys()),
      ...this.#options(),
    );
    this.actions.replaceChildren(
      ...player.data.actions.map((action) => {
        const hint = ["", " Select a player first.", " Select two players: click one, then Shift-click the other."];
        const title = `${action.label} (${keyName(action.key)}).${hint[action.needs]}`;
        const node = button(
          "action",
          title,
          // The second click of a double click would swap two players back, or settle the next doubt unseen.
          (event) => (action.needs && event.detail > 1) || player.act(action),
          action.label,
          element("kbd", "", keyName(action.key)),
        );
        node.disabled = !player.allows(action);
        return node;
      }),
    );
    focusable()[focused]?.focus({ preventScroll: true });
  }

  #showSelection() {
    const { selection } = this.player;
    this.detail = element("span", "muted");
    if (!selection) return this.selected.replaceChildren();
    const { layer, track, other } = selection;
    const names = [track, other].filter((each) => each !== null).map((each) => layer.name(each));
    const title = layer.spec.single
      ? layer.spec.label
      : `${layer.spec.dashed ? "True ID" : "ID"}${other === null ? "" : "s"} ${names.join(" and ")}`;
    const text = element("span", "", layer.spec.roster[track] ? names.join(" and ") : title);
    const clear = () => this.player.choose(null);
    this.selected.replaceChildren(button("chip on", "Stop following (Esc)", clear, text, this.detail, icon("close")));
  }

  #switches() {
    const { player } = this;
    const layers = player.layers.map((layer, index) => {
      const { label, colour, dashed, hasBoxes } = layer.spec;
      const sample = swatch(
        colour.startsWith("#") ? colour : "#ffffff",
        `${hasBoxes ? "box" : dashed ? "ring" : "dot"} ${dashed ? "dashed" : ""}`,
      );
      return toggle(
        `Show or hide (${index + 1})`,
        layer.visible,
        () => player.toggleLayer(index),
        sample,
        element("span", "", label),
      );
    });
    const groups = [...player.shapes.groups].map(([group, { colour, dashed, form }]) => {
      const sample = swatch(colour, form === "line" ? `line ${dashed ? "dashed" : ""}` : "dot");
      return toggle("Show or hide", !player.shapes.hidden.has(group), () => player.toggleGroup(group), sample, group);
    });
    return [...layers, ...groups];
  }

  #colourKeys() {
    const { layers, data } = this.player;
    const { palette, clip } = data;
    const keys = new Map();
    for (const { spec } of layers.filter((layer) => layer.visible)) {
      if (spec.colour === "outcome") {
        for (const index of spec.outcomes)
          keys.set(palette.outcomes[index].label, swatch(palette.outcomes[index].colour));
      } else if (spec.colour === "team") {
        for (const team of spec.teams) keys.set(clip.teams[team].name, swatch(clip.teams[team].colour));
        if (spec.kinds.includes("referee")) keys.set("Referee", swatch(palette.referee));
        if (spec.kinds.includes("ball")) keys.set("Ball", swatch(palette.ball, "ring"));
      }
      if (spec.hasFilled) keys.set("Filled in", swatch("#ffffff", "box dotted"));
    }
    return [...keys].map(([label, sample]) => element("span", "key", sample, label));
  }

  #options() {
    const { player } = this;
    const { options, layers } = player;
    if (!layers.length) return [];
    const nodes = [
      toggle("IDs and names (I)", options.ids, () => player.setOption("ids", !options.ids), "IDs"),
      toggle("Trails (T)", options.trails, () => player.setOption("trails", !options.trails), "Trails"),
    ];
    if (player.canFollowPlay && player.data.clip.view !== "broadcast") nodes.unshift(this.followPlay);
    if (player.hasPicture && player.hasPitch) {
      nodes.push(toggle("Top view (V)", options.pitch, () => player.setOption("pitch", !options.pitch), "Pitch"));
    }
    if (!player.pitch.root.hidden && layers.some(({ spec }) => spec.hasPositions && spec.teams.length)) {
      const graph = menu("Formation graph (G)", Object.entries(GRAPHS), (rule) => player.setOption("graph", rule));
      nodes.push(Object.assign(graph, { value: options.graph }));
    }
    return nodes;
  }
}

// Keyboard shortcuts. They go to the player that was last shown or touched, unless the viewer is typing.

export const SPEEDS = [0.1, 0.25, 0.5, 1, 2, 4];
const JUMP_SECONDS = 5;
const GRAPHS = ["", "roles", "nearest"];

export const SHORTCUTS = [
  { keys: "Space", does: "Play or pause" },
  { keys: "← →", does: "One frame; with Shift, 5 seconds" },
  { keys: "Home End", does: "First or last frame" },
  { keys: "< >", does: "Slower or faster" },
  { keys: "+ − 0", does: "Zoom in, out, or to fit; drag to pan" },
  { keys: "Click", does: "Follow a player; with Shift, add a second" },
  { keys: "Esc", does: "Stop following" },
  { keys: "A", does: "Follow the play" },
  { keys: "1 … 9", does: "Show or hide a layer" },
  { keys: "I T V G", does: "IDs, trails, top view, formation lines" },
  { keys: "L", does: "Stop repeating" },
  { keys: "F", does: "Full screen" },
];

export const keyName = (key) => key.replace("ctrl+", "Ctrl ").replace(/.$/, (letter) => letter.toUpperCase());

function commands(player, shift) {
  const { clock, options } = player;
  const move = (sign) => () =>
    shift ? player.seek(clock.target + sign * JUMP_SECONDS * clock.fps) : player.step(sign);
  const pace = (sign) => () => player.setSpeed(SPEEDS[SPEEDS.indexOf(clock.speed) + sign] ?? clock.speed);
  const flip = (name) => () => player.setOption(name, !options[name]);
  return {
    " ": () => player.togglePlay(),
    arrowleft: move(-1),
    arrowright: move(1),
    home: () => player.seek(0),
    end: () => player.seek(Infinity),
    "<": pace(-1),
    ">": pace(1),
    "+": () => player.zoomBy(1.6),
    "=": () => player.zoomBy(1.6),
    "-": () => player.zoomBy(1 / 1.6),
    0: () => player.zoomBy(0),
    escape: player.selection && (() => player.choose(null)),
    i: flip("ids"),
    t: flip("trails"),
    v: flip("pitch"),
    g: () => player.setOption("graph", GRAPHS[(GRAPHS.indexOf(options.graph) + 1) % GRAPHS.length]),
    a: () => player.toggleFollowPlay(),
    l: () => player.stopLooping(),
    f: () => player.toggleFullScreen(),
    "?": () => player.controls.toggleHelp(),
    ...Object.fromEntries(player.layers.map((_, index) => [index + 1, () => player.toggleLayer(index)])),
  };
}

let listener = null;
let tabbing = false;

export function giveKeysTo(player) {
  listener = player;
}

export const keysAreFree = () => !listener?.root.isConnected;

function onKey(event) {
  const [target] = event.composedPath();
  if (!listener?.root.isConnected || !listener.root.offsetWidth || event.altKey) return;
  const inside = event.composedPath().includes(listener.root);
  const typing =
    "input:not([type=radio], [type=checkbox], [type=range]), textarea, [contenteditable], [role=dialog], [role=listbox]";
  if (target.closest?.(typing)) return;
  const key = (event.ctrlKey || event.metaKey ? "ctrl+" : "") + event.key.toLowerCase();
  // Another control keeps the keys that work it, but not a button that has the focus only because it was clicked.
  tabbing ||= key === "tab";
  const control =
    !inside &&
    target.closest?.(
      `select, canvas, [type=range], [role=slider]${tabbing ? ", button, a, input, summary, [role=tab]" : ""}`,
    );
  if (control && (key === " " || event.key.length > 1)) return;
  const action = listener.data.actions.find((each) => each.key === key);
  const command = action ? () => event.repeat || listener.act(action) : commands(listener, event.shiftKey)[key];
  if (!command) return;
  event.preventDefault();
  event.stopPropagation();
  command();
}

window.addEventListener("keydown", onKey, { capture: true });
window.addEventListener("pointerdown", () => (tabbing = false), { capture: true });

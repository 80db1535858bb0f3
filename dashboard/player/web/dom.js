// Building blocks for the page. Text always goes in as text, since names come from users.

const ICONS = {
  play: "M7 4.5v15l12-7.5z",
  pause: "M8 5v14M16 5v14",
  back: "M15 6l-6 6 6 6",
  forward: "M9 6l6 6-6 6",
  plus: "M12 6v12M6 12h12",
  minus: "M6 12h12",
  expand: "M4 9V4h5M20 9V4h-5M4 15v5h5M20 15v5h-5",
  loop: "M17 3l3 3-3 3M20 6H8a4 4 0 0 0-4 4v1M7 21l-3-3 3-3M4 18h12a4 4 0 0 0 4-4v-1",
  keys: "M3 7h18v11H3zM7 11h.01M12 11h.01M17 11h.01M8 15h8",
  close: "M7 7l10 10M17 7L7 17",
};

export const clamp = (value, low, high) => Math.min(Math.max(value, low), high);

export function element(tag, className = "", ...children) {
  const node = document.createElement(tag);
  if (className) node.className = className;
  node.append(...children.filter((child) => child != null && child !== false));
  return node;
}

export function icon(name) {
  const svg = document.createElementNS("http://www.w3.org/2000/svg", "svg");
  const path = document.createElementNS(svg.namespaceURI, "path");
  svg.setAttribute("viewBox", "0 0 24 24");
  svg.classList.add(name);
  path.setAttribute("d", ICONS[name]);
  svg.append(path);
  return svg;
}

export function button(className, title, onClick, ...children) {
  const node = element("button", className, ...children);
  node.type = "button";
  node.title = title;
  if (!node.textContent) node.setAttribute("aria-label", title);
  node.addEventListener("click", onClick);
  return node;
}

export function swatch(colour, className = "dot") {
  const node = element("i", `swatch ${className}`);
  node.style.color = colour;
  return node;
}

export function setText(node, text) {
  if (node.textContent !== text) node.textContent = text;
}

export function clockText(seconds) {
  const tenths = Math.round(seconds * 10);
  return `${Math.floor(tenths / 600)}:${((tenths % 600) / 10).toFixed(1).padStart(4, "0")}`;
}

/** A canvas that fills its box at the screen's own density, and is drawn on in CSS pixels. */
export class Surface {
  width = 0;
  height = 0;

  constructor(onResize, { alpha = true } = {}) {
    this.canvas = element("canvas");
    this.context = this.canvas.getContext("2d", { alpha });
    new ResizeObserver(([{ contentRect }]) => {
      if (!contentRect.width) return;
      ({ width: this.width, height: this.height } = contentRect);
      this.canvas.width = Math.round(this.width * devicePixelRatio);
      this.canvas.height = Math.round(this.height * devicePixelRatio);
      onResize();
    }).observe(this.canvas);
  }

  begin(background) {
    const { context, canvas, width, height } = this;
    context.setTransform(canvas.width / width, 0, 0, canvas.height / height, 0, 0);
    context.globalAlpha = 1;
    context.setLineDash([]);
    context.lineJoin = "round";
    context.fillStyle = background ?? "transparent";
    if (background) context.fillRect(0, 0, width, height);
    else context.clearRect(0, 0, width, height);
    return context;
  }

  pointer(event) {
    const { left, top } = this.canvas.getBoundingClientRect();
    return [event.clientX - left, event.clientY - top];
  }
}

export async function fetchBytes(url) {
  const response = await fetch(url);
  if (!response.ok) throw new Error(await response.text());
  return response.arrayBuffer();
}

/** Streamlit calls a component again with each new `data`, and mounts it anew when the page above it changes. */
export function keptAlive(Widget) {
  const widgets = new Map();
  return (component) => {
    const { key } = component.data;
    if (!widgets.has(key)) widgets.set(key, new Widget());
    const widget = widgets.get(key);
    if (widget.root.parentNode !== component.parentElement) component.parentElement.append(widget.root);
    widget.update(component);
    return () =>
      setTimeout(() => {
        if (widget.root.isConnected || widgets.get(key) !== widget) return;
        widgets.delete(key);
        widget.destroy();
      }, 300);
  };
}

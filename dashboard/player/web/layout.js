// How the panels share the player's width.

export const PANORAMA = 2.6;
const NARROW = 620;
const SHORTEST = 260;

/** Panels are [node, aspect ratio]. A panorama gets a row of its own; the others stand side by side at one height. */
export function arrange(container, panels, tallest) {
  const width = container.clientWidth;
  const alone = ([, aspect]) => aspect > PANORAMA || width < NARROW;
  const together = panels.filter((panel) => !alone(panel));
  const rest = together.length > 2 ? [together.slice(0, 2), together.slice(2)] : together.length ? [together] : [];
  const rows = [...panels.filter(alone).map((panel) => [panel]), ...rest];
  const total = (row) => row.reduce((sum, [, aspect]) => sum + aspect, 0);
  // A panorama is given more height than it fills, for when it is zoomed.
  const least = width < NARROW ? 160 : rows.length > 1 ? 0.7 * SHORTEST : SHORTEST;
  const natural = rows.map((row) => Math.min(tallest, Math.max(width / total(row), least)));
  const room = width < NARROW ? Infinity : tallest;
  let excess = Math.max(0, natural.reduce((sum, height) => sum + height, 0) - room);
  const spare = natural.reduce((sum, height) => sum + Math.max(0, height - SHORTEST), 0);
  excess = Math.min(excess, spare);
  let order = 0;
  rows.forEach((row, index) => {
    const height = natural[index] - (spare && (excess * Math.max(0, natural[index] - SHORTEST)) / spare);
    for (const [node, aspect] of row) {
      const share = Math.floor((aspect / total(row)) * 1e4) / 100;
      Object.assign(node.style, { width: `${share}%`, height: `${Math.round(height)}px`, order: order++ });
    }
  });
}

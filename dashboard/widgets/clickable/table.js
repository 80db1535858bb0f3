// Hundreds of rows take longer to lay out than a click may, so the rest are drawn as they are scrolled to.
const ROWS_AT_ONCE = 40;

function numberCell(row, column, cell, choose) {
  const button = element("button", { className: cell.change ?? "", onclick: () => choose(row.key, column.name) }, cell.text);
  button.setAttribute("aria-label", `${row.label}, ${column.title}: ${cell.text}`);
  Object.assign(button.dataset, { row: row.key, column: column.name });
  if (cell.tint) button.style.setProperty("--tint", `color-mix(in srgb, ${column.tint} ${42 * cell.tint}%, transparent)`);
  if (cell.bar !== undefined) button.style.setProperty("--bar", `${cell.bar}%`);
  return element("td", { className: column.bar ? "bar" : "" }, button);
}

function tableRow(row, columns, choose) {
  const label = element(
    "button",
    { title: row.meaning || row.label, onclick: () => choose(row.key, "") },
    element("span", {}, row.label),
    row.note && element("small", { title: row.note }, row.note),
  );
  const cells = row.cells.map((cell, index) => numberCell(row, columns[index], cell, choose));
  const line = element("tr", {}, element("th", { scope: "row" }, label), ...cells);
  line.classList.toggle("group", row.starts_group);
  line.classList.toggle("doubtful", row.doubtful);
  line.dataset.row = row.key;
  return line;
}

export default function ({ data, parentElement, setTriggerValue }) {
  const { heading, columns, rows, selected, height } = data;
  const root = drawn(parentElement, "tl-table", [heading, columns, rows], (root) => {
    const choose = (...cell) => root.report("clicked", cell);
    const titles = columns.map((column) => element("th", { title: column.meaning, scope: "col" }, column.title));
    const head = element("thead", {}, element("tr", {}, element("th", { scope: "col" }, heading), ...titles));
    const body = element("tbody", {});
    root.drawUpTo = (count) => body.append(...rows.slice(body.rows.length, count).map((row) => tableRow(row, columns, choose)));
    root.onscroll = () => {
      if (root.scrollHeight - root.scrollTop < 3 * root.clientHeight) root.drawUpTo(body.rows.length + ROWS_AT_ONCE);
    };
    return [element("table", {}, head, body)];
  });
  root.drawUpTo(rows.findIndex((row) => row.key === selected?.[0]) + ROWS_AT_ONCE);
  root.report = setTriggerValue;
  root.style.maxHeight = `${height}px`;
  for (const part of root.querySelectorAll("[data-row]")) {
    const { row, column } = part.dataset;
    part.classList.toggle("chosen", row === selected?.[0] && (column === undefined || column === selected[1]));
  }
}

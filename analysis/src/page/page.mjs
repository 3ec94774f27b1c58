// Sorts and filters each heat map. Without it, the page still shows everything.

/**
 * @param {HTMLTableElement} table
 * @param {number} column
 */
function sortBy(table, column) {
  const headings = [...table.rows[0].cells];
  // The slowest come first, as they are what one looks for.
  const first = column === 0 ? "ascending" : "descending";
  const second = column === 0 ? "descending" : "ascending";
  const order = headings[column].getAttribute("aria-sort") === first ? second : first;
  headings.forEach((heading) => heading.removeAttribute("aria-sort"));
  headings[column].setAttribute("aria-sort", order);

  const sign = order === "ascending" ? 1 : -1;
  const lines = [...table.tBodies[0].rows].map((line) => ({ line, text: line.cells[column].textContent ?? "" }));
  lines.sort((a, b) => {
    if (column === 0) return sign * a.text.localeCompare(b.text, "en", { numeric: true });
    const [x, y] = [Number(a.text), Number(b.text)];
    // A cell with no figure goes last in both orders.
    return Number(Number.isNaN(x)) - Number(Number.isNaN(y)) || sign * (x - y) || 0;
  });
  table.tBodies[0].append(...lines.map(({ line }) => line));
}

/**
 * Whether the cell has every word of one of the filter's comma-separated parts.
 * @param {HTMLElement} cell
 * @param {HTMLInputElement} filter
 */
function passes(cell, filter) {
  const text = (cell.textContent ?? "").toLowerCase();
  const parts = filter.value.toLowerCase().split(",").filter((part) => part.trim() !== "");
  return parts.length === 0 || parts.some((part) => part.split(" ").every((word) => text.includes(word)));
}

/**
 * @param {HTMLTableElement} table
 * @param {HTMLInputElement} lines
 * @param {HTMLInputElement} columns
 */
function filterBy(table, lines, columns) {
  const isShown = [...table.rows[0].cells].map((heading, column) => column === 0 || passes(heading, columns));
  for (const line of table.rows) {
    line.hidden = line.rowIndex > 0 && !passes(line.cells[0], lines);
    [...line.cells].forEach((cell, column) => (cell.hidden = !isShown[column]));
  }
}

for (const map of document.querySelectorAll(".heat")) {
  const [table] = map.querySelectorAll("table");
  const [lines, columns] = map.querySelectorAll("input");
  map.addEventListener("input", () => filterBy(table, lines, columns));
  table.querySelectorAll("button").forEach((button, column) => {
    button.addEventListener("click", () => sortBy(table, column));
  });
}

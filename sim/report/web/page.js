// What every page does: sorts its tables, enlarges a plot on a phone, and fits tables to paper.

const words = new Intl.Collator("en", { numeric: true });

// Numbers come first, then words, and empty cells last, whichever way the column is sorted.
const kindOf = (cell) => ("n" in cell.dataset ? 0 : cell.textContent === "-" ? 2 : 1);

const compare = (a, b, sign) =>
  kindOf(a) - kindOf(b) ||
  sign * (kindOf(a) ? words.compare(a.textContent, b.textContent) : a.dataset.n - b.dataset.n);

const sortBy = (table, heading) => {
  const sign = heading.getAttribute("aria-sort") === "ascending" ? -1 : 1;
  const column = heading.cellIndex;
  const body = table.tBodies[0];
  for (const other of heading.parentNode.cells) {
    other.removeAttribute("aria-sort");
  }
  heading.setAttribute("aria-sort", sign > 0 ? "ascending" : "descending");
  const rows = [...body.rows].sort((a, b) => compare(a.cells[column], b.cells[column], sign));
  body.textContent = "";
  rows.forEach((row) => body.append(row));
};

for (const table of document.querySelectorAll(".table table")) {
  for (const heading of table.tHead.lastElementChild.cells) {
    const button = document.createElement("button");
    button.append(...heading.childNodes);
    heading.append(button);
    heading.addEventListener("click", () => sortBy(table, heading));
  }
}

for (const figure of document.querySelectorAll("figure")) {
  figure.addEventListener("click", () => figure.classList.toggle("enlarged"));
}

// Paper cannot scroll. This is the width, on a screen, of a table that just fits on A4.
const WIDEST_ON_PAPER = 940;
window.addEventListener("beforeprint", () => {
  for (const table of document.querySelectorAll(".table table")) {
    table.style.width = "min-content";
    table.style.setProperty("--fit", Math.min(1, WIDEST_ON_PAPER / (table.offsetWidth || 1)));
    table.style.width = "";
  }
});

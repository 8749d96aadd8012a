// The page is whole without this script, which only hides things and moves the focus.
"use strict";

const all = (selector, root = document) => [...root.querySelectorAll(selector)];
const filter = document.getElementById("filter");
const picked = document.getElementById("picked");

// Environments are numbered in the matrix's order, and data-in holds ranges of them: "0-3,7".
function environmentsOf(element) {
  const numbers = [];
  for (const range of element.dataset.in?.match(/[^,]+/g) ?? []) {
    const [first, last = first] = range.split("-").map(Number);
    for (let n = first; n <= last; n++) numbers.push(n);
  }
  return numbers;
}

const names = all("#matrix .name").map((name) => name.textContent.toLowerCase());
const rows = all("#matrix tbody tr");
const entries = all(".entry, .graph").map((element) => ({
  element,
  column: element.closest("[data-column]")?.dataset.column,
  environments: environmentsOf(element),
  text: `${element.closest(".bundle")?.querySelector("h2").textContent ?? ""} ${element.textContent}`.toLowerCase(),
}));
let selected = null;

// update shows the entries of the selected cell that have every word, in their text or in an environment's name.
function update() {
  const words = filter.value.toLowerCase().match(/\S+/g) ?? [];
  const inRow = selected && new Set(environmentsOf(selected.closest("tr")));
  const reached = new Set();
  for (const { element, column, environments, text } of entries) {
    const sought = words.filter((word) => !text.includes(word));
    const named = environments.filter((n) => sought.every((word) => names[n].includes(word)));
    const matches = sought.length === 0 || named.length > 0;
    const inCell = !selected || (named.some((n) => inRow.has(n)) && [undefined, selected.dataset.column].includes(column));
    element.hidden = !matches || !inCell;
    if (matches && column) named.forEach((n) => reached.add(n));
  }
  for (const row of rows) {
    const wanted = (n) => reached.has(n) || words.every((word) => names[n].includes(word));
    row.hidden = !environmentsOf(row).some(wanted);
  }
  for (const bundle of all(".bundle")) bundle.hidden = !bundle.querySelector(".entry:not([hidden])");

  const shown = all(".entry:not([hidden])").length;
  const narrowed = selected || words.length > 0;
  if (narrowed && shown <= 20) for (const details of all(".entry:not([hidden]), .graph:not([hidden])")) details.open = true;
  document.getElementById("shown").textContent = narrowed ? `${shown} of ${all(".entry").length} shown` : "";
  document.getElementById("nothing")?.toggleAttribute("hidden", shown > 0);
  picked.hidden = !selected;
  picked.firstElementChild.textContent = selected?.dataset.label ?? "";
  const visible = all("#matrix tr:not([hidden]) td a");
  makeTabStop(visible.find((cell) => cell.tabIndex === 0) ?? visible[0]);
}

function select(cell) {
  selected?.removeAttribute("aria-current");
  selected = cell;
  selected?.setAttribute("aria-current", "true");
  update();
  if (selected) document.querySelector(".bundle:not([hidden]) h2")?.scrollIntoView({ block: "nearest" });
}

// The matrix is one stop for Tab. The arrows move inside it.
const cells = all("#matrix td a");
function makeTabStop(stop) {
  for (const cell of cells) cell.tabIndex = cell === stop ? 0 : -1;
}

function neighbour(cell, key) {
  const beside = all("td a", cell.closest("tr"));
  const columnOf = (other) => other.parentElement.cellIndex;
  const distance = (other) => Math.abs(columnOf(other) - columnOf(cell));
  const lines = rows.filter((row) => !row.hidden && row.querySelector("td a"));
  const nearest = (step) => {
    const row = lines[lines.indexOf(cell.closest("tr")) + step];
    return row && all("td a", row).sort((a, b) => distance(a) - distance(b))[0];
  };
  switch (key) {
    case "ArrowLeft": return beside[beside.indexOf(cell) - 1] ?? cell;
    case "ArrowRight": return beside[beside.indexOf(cell) + 1] ?? cell;
    case "ArrowUp": return nearest(-1) ?? cell;
    case "ArrowDown": return nearest(1) ?? cell;
    case "Home": return beside[0];
    case "End": return beside.at(-1);
  }
}

for (const cell of cells) {
  cell.addEventListener("focus", () => makeTabStop(cell));
  cell.addEventListener("click", (event) => {
    event.preventDefault();
    select(cell === selected ? null : cell);
  });
}

document.addEventListener("keydown", (event) => {
  if (event.altKey || event.ctrlKey || event.metaKey) return;
  const inMatrix = cells.includes(event.target);
  const next = inMatrix && neighbour(event.target, event.key);
  if (next) {
    next.focus();
  } else if (inMatrix && event.key === " ") {
    event.target.click();
  } else if (event.key === "/" && event.target !== filter) {
    filter.select();
    filter.focus();
  } else if (event.key === "Escape") {
    stepBack(event.target === filter);
  } else {
    return;
  }
  event.preventDefault();
});

// stepBack undoes one thing: the selection or the filter, whichever is nearer.
function stepBack(inFilter) {
  const cell = selected;
  if (cell && !(inFilter && filter.value)) {
    select(null);
    cell.focus();
  } else {
    filter.value = "";
    update();
  }
}

filter.addEventListener("input", update);
picked.addEventListener("click", () => stepBack(false));
document.documentElement.classList.add("scripted");
update();

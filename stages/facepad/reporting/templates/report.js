function sortBy(heading) {
  const body = heading.closest("table").tBodies[0];
  const sign = heading.ariaSort === "ascending" ? -1 : 1;
  for (const cell of heading.parentNode.cells) cell.ariaSort = null;
  heading.ariaSort = sign > 0 ? "ascending" : "descending";
  const text = (row) => row.cells[heading.cellIndex].firstChild?.textContent ?? "";
  const number = (row) => parseFloat(text(row).replace("<0.001", "0"));
  const byName = (a, b) => sign * text(a).localeCompare(text(b));
  // Cells without a figure come last either way.
  const byFigure = (a, b) => isNaN(number(a)) - isNaN(number(b)) || sign * (number(a) - number(b));
  body.append(...[...body.rows].sort(heading.cellIndex ? byFigure : byName));
}

for (const heading of document.querySelectorAll(".sortable thead tr:last-child th")) {
  const button = document.createElement("button");
  button.append(...heading.childNodes);
  heading.append(button);
  heading.onclick = () => sortBy(heading);
}

for (const curves of document.querySelectorAll(".curves")) {
  const paths = [...curves.querySelectorAll("path > title")].map((title) => title.parentNode);
  for (const label of curves.querySelectorAll("label")) {
    const own = paths.filter((path) => path.textContent === label.textContent);
    const mark = (name, on) => own.forEach((path) => path.classList.toggle(name, on));
    label.onchange = () => mark("off", !label.control.checked);
    label.onmouseenter = () => mark("lit", true);
    label.onmouseleave = () => mark("lit", false);
    label.onchange();
  }
}

// The page lists every row's steps together. This shows one row's, and spells out what its links stand for.
const chooser = document.querySelector("#about-lineage select");
const [steps, shared] = document.querySelectorAll(".steps");

function reveal(step) {
  if (!step.hidden) return;
  step.hidden = false;
  for (const link of step.querySelectorAll("a")) {
    const target = document.getElementById(link.hash.slice(1));
    if (target.parentNode === shared) {
      link.replaceWith(target.textContent);
    } else {
      link.textContent = target.firstChild.textContent;
      reveal(target);
    }
  }
}

function showChain() {
  for (const step of steps.children) step.hidden = true;
  reveal(document.getElementById(chooser.value));
}

function follow(hash) {
  if (![...chooser.options].some((option) => `#${option.value}` === hash)) return;
  chooser.value = hash.slice(1);
  chooser.parentNode.open = true;
  showChain();
}

if (chooser.value) {
  chooser.hidden = false;
  shared.hidden = true;
  steps.classList.add("one");
  chooser.onchange = showChain;
  document.onclick = (event) => follow(event.target.closest(".board a")?.hash);
  showChain();
  follow(location.hash);
}

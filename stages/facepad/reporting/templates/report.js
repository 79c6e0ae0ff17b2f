function sortBy(heading) {
  const body = heading.closest("table").tBodies[0];
  // The first click puts the best first, and only for AUC is that the highest.
  const best = heading.textContent.includes("AUC") ? -1 : 1;
  const sign = { ascending: -1, descending: 1 }[heading.ariaSort] ?? best;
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
    // A finger never leaves, so only a mouse lights a curve.
    label.onpointerenter = (event) => mark("lit", event.pointerType === "mouse");
    label.onpointerleave = () => mark("lit", false);
    label.onchange();
    const only = label.nextElementSibling;
    only.hidden = false;
    only.onclick = () => {
      for (const other of curves.querySelectorAll("label")) {
        other.control.checked = other === label;
        other.onchange();
      }
    };
  }
}

for (const button of document.querySelectorAll(".copy")) {
  button.hidden = false;
  // The newer clipboard is closed to a page inside another, as in MLflow's preview.
  button.onclick = () => {
    getSelection().selectAllChildren(button.nextElementSibling);
    button.textContent = document.execCommand("copy") ? "Copied" : "Selected";
  };
}

// The page lists every row's steps together. This shows one row's, and spells out what its links stand for.
const chooser = document.querySelector("#about-lineage select");
const [steps, shared] = document.querySelectorAll(".steps");

function reveal(step) {
  if (!step.hidden) return;
  step.hidden = false;
  for (const link of step.querySelectorAll("a")) {
    const target = document.getElementById(link.getAttribute("href").slice(1));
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
  chooser.onchange = () => {
    showChain();
    if (window === top) history.replaceState(null, "", `#${chooser.value}`);
  };
  window.onhashchange = () => follow(location.hash);
  showChain();
  follow(location.hash);
}

document.onclick = (event) => {
  const link = event.target.closest("a[href^='#']");
  if (!link) return;
  const hash = link.getAttribute("href");
  if (link.closest(".board")) follow(hash);
  // Inside another page, as in MLflow's preview, the browser would not follow it.
  if (window === top) return;
  event.preventDefault();
  document.getElementById(hash.slice(1))?.scrollIntoView();
};

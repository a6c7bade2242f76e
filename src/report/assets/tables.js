
// "1,234", "98.2%", "+0.31" and "<0.001" sort as numbers, and what is missing goes last.
function sortRows(table, column, sign) {
  const words = new Intl.Collator(undefined, { numeric: true });
  const keyed = [...table.tBodies[0].rows].map((row) => {
    const text = row.cells[column].textContent;
    const number = Number(text.replace(/,(?=\d{3})|^<|%$| to .*/g, ""));
    return { row, text, number, missing: text === "" || text === "n/a" };
  });
  const byNumber = keyed.every((key) => key.missing || !Number.isNaN(key.number));
  keyed.sort((a, b) => a.missing - b.missing ||
    sign * (byNumber ? a.number - b.number : words.compare(a.text, b.text)));
  table.tBodies[0].append(...keyed.map((key) => key.row));
}

for (const table of all("table").filter((one) => one.tBodies[0]?.rows.length > 1)) {
  const headers = all("th", table);
  headers.forEach((header, column) => {
    const sort = () => {
      const order = header.ariaSort === "ascending" ? "descending" : "ascending";
      for (const other of headers) other.ariaSort = other === header ? order : null;
      sortRows(table, column, order === "ascending" ? 1 : -1);
    };
    const name = document.createDocumentFragment();
    name.append(...header.childNodes);
    header.append(makeButton(name, sort, "sort"));
  });
}

// A row with a box stands for the curves that have its number.
for (const box of all("input[data-series]")) {
  const curves = all(`g[data-series="${box.dataset.series}"]`);
  const row = box.closest("tr");
  box.addEventListener("change", () => curves.forEach((curve) => (curve.style.display = box.checked ? "" : "none")));
  for (const [event, picked] of [["pointerenter", true], ["pointerleave", false]]) {
    for (const source of [row, ...curves]) {
      source.addEventListener(event, () => [row, ...curves].forEach((it) => it.classList.toggle("picked", picked)));
    }
  }
}

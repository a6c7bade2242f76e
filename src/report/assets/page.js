"use strict";

function makeButton(label, action) {
  const button = document.createElement("button");
  button.textContent = label;
  button.addEventListener("click", action);
  return button;
}

function standalone(chart) {
  const copy = chart.cloneNode(true);
  const style = document.createElementNS(chart.namespaceURI, "style");
  style.textContent = document.getElementById("chart-style").textContent;
  copy.prepend(style);
  return new XMLSerializer().serializeToString(copy);
}

for (const chart of document.querySelectorAll(".chart")) {
  const title = chart.closest("figure").querySelector("h3");
  const button = makeButton("Save SVG", () => {
    const link = document.createElement("a");
    link.href = URL.createObjectURL(new Blob([standalone(chart)], { type: "image/svg+xml" }));
    link.download = title.textContent.toLowerCase().replace(/[^\p{L}\p{N}]+/gu, "-") + ".svg";
    link.click();
  });
  button.className = "save";
  if (chart.closest(".columns")) {
    chart.before(button);
  } else {
    // Of a drawing's two widths, only the one on show has its button on show.
    const width = chart.closest(".wide, .narrow");
    if (width) button.classList.add(width.className);
    title.before(button);
  }
}

for (const block of document.querySelectorAll(".copy")) {
  const text = block.textContent;
  const button = makeButton("Copy", () => navigator.clipboard.writeText(text));
  button.className = "save";
  if (navigator.clipboard) block.prepend(button);
}

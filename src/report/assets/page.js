"use strict";

const all = (selector, within = document) => [...within.querySelectorAll(selector)];

function makeButton(label, action, className = "") {
  const button = Object.assign(document.createElement("button"), { className });
  button.append(label);
  button.addEventListener("click", action);
  return button;
}

for (const block of all(".copy")) {
  const text = block.textContent;
  const copy = () => navigator.clipboard.writeText(text);
  if (navigator.clipboard) block.prepend(makeButton("Copy", copy, "save"));
}

// Browsers break lines at spaces and hyphens, and people's names for things have neither.
function breakNames(within) {
  const holders = ".text, .text a, .captioned :is(b, span, small), .bars span, output, h1, h3, dd b, li";
  for (const holder of all(holders, within)) {
    for (const text of [...holder.childNodes].filter((node) => node.nodeType === Node.TEXT_NODE)) {
      const words = text.data.split(/(?<=[_/=])(?![_/=])/);
      if (words.length > 1) text.replaceWith(...words.flatMap((word) => [word, document.createElement("wbr")]));
    }
  }
}
breakNames(document);

// What scrolls sideways keeps its row labels in view, and fades where there is more.
for (const box of all(".scroll, .table")) {
  const labels = box.querySelector(".pinned");
  const follow = () => {
    box.classList.toggle("more", box.scrollLeft + box.clientWidth < box.scrollWidth - 2);
    if (labels?.getScreenCTM()) labels.style.setProperty("--scrolled", `${box.scrollLeft / labels.getScreenCTM().a}px`);
  };
  box.addEventListener("scroll", follow);
  new ResizeObserver(follow).observe(box);
}

// Paper can be neither unfolded nor scrolled.
addEventListener("beforeprint", () => {
  const closed = all("details:not([open])");
  for (const fold of closed) fold.open = true;
  addEventListener("afterprint", () => closed.forEach((fold) => (fold.open = false)), { once: true });
  for (const table of all("table")) {
    table.style.width = "min-content";
    // The width within a card on A4 or Letter, in CSS pixels.
    table.style.setProperty("--fit", Math.min(1, 640 / table.offsetWidth));
    table.style.width = "";
  }
});

// A notebook shows the page apart from its folder, where links to other files lead nowhere.
if (location.protocol === "about:") for (const link of all("a")) link.removeAttribute("href");

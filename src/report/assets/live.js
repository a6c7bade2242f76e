"use strict";

addEventListener("load", () => {
  const notice = document.getElementById("live");
  const written = new Date(1000 * notice.dataset.written);
  const minutes = Math.floor((Date.now() - written) / 60000);
  // The writer comes back within two minutes, however large the page.
  const silent = minutes >= 3;
  notice.classList.toggle("going", !silent);
  notice.textContent = silent
    ? `There has been no news since ${written.toLocaleString()}, so the process may have been ` +
      "killed. Run convnet-report on this folder to see how far it got."
    : `As of ${written.toLocaleTimeString()}. This page reloads itself.`;

  const folds = [...document.querySelectorAll("details")];
  folds.forEach((fold, place) => (fold.open = history.state?.[place] ?? false));
  setInterval(() => {
    if (document.hidden || !getSelection().isCollapsed) return;
    history.replaceState(folds.map((fold) => fold.open), "");
    location.reload();
  }, silent ? 20000 : 3000);
});

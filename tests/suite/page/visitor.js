// Presses the keys that the test names, and reports what the first chart shows before and after each.

const viewer = /** @type {HTMLElement} */ (document.querySelector(".viewer"));

/** @param {string} selector */
function texts(selector) {
  return [...viewer.querySelectorAll(selector)].map((element) => element.textContent);
}

/** @param {string} selector */
function box(selector) {
  return /** @type {Element} */ (viewer.querySelector(selector)).getBoundingClientRect();
}

function look() {
  return {
    status: texts(".status")[0],
    lanes: texts(".lane"),
    selected: texts(".selected .label")[0],
    states: texts(".state > div"),
    marked: texts("mark"),
    folds: texts(".folded").length,
    images: document.images.length,
    focused: viewer.contains(document.activeElement),
    inView: box(".selected").top >= box(".head").bottom - 1 && box(".selected").bottom <= box(".chart").bottom + 1,
  };
}

const seen = [look()];
for (const key of document.getElementById("visitor")?.dataset.keys?.split(" ").filter(Boolean) ?? []) {
  document.activeElement?.dispatchEvent(new KeyboardEvent("keydown", { key, bubbles: true }));
  seen.push(look());
}
document.title = JSON.stringify(seen);

// What the tests ask of a page that is open in a browser.

/**
 * @param {string} selector
 * @param {ParentNode} within
 */
function all(selector, within = document) {
  return [...within.querySelectorAll(selector)];
}

/** @param {string} selector */
function texts(selector) {
  return all(selector).map((element) => element.textContent);
}

/** @param {string} selector */
function box(selector) {
  return all(selector)[0].getBoundingClientRect();
}

/** @param {string} selector */
function aim(selector) {
  if (document.body) all(selector)[0].scrollIntoView({ block: "nearest" });
  const { left, right, top, bottom } = all(selector)[0].getClientRects()[0];
  return [(left + right) / 2, (top + bottom) / 2];
}

/** What the first chart shows. */
function look() {
  const viewer = all(".viewer")[0];
  const own = (/** @type {string} */ selector) => all(selector, viewer).map((element) => element.textContent);
  return {
    status: own(".status")[0],
    lanes: own(".lane"),
    selected: own(".selected .label")[0],
    states: own(".state > div"),
    marked: own("mark"),
    folds: own(".folded").length,
    images: document.images.length,
    inView: box(".selected").top >= box(".head").bottom - 1 && box(".selected").bottom <= box(".chart").bottom + 1,
  };
}

/**
 * How many elements of one kind overlap one of another.
 * @param {string} some
 * @param {string} others
 */
function overlaps(some, others) {
  const boxes = (/** @type {string} */ selector) => all(selector).map((element) => element.getBoundingClientRect());
  const meet = (/** @type {DOMRect} */ a, /** @type {DOMRect} */ b) => a.left < b.right && b.left < a.right && a.top < b.bottom && b.top < a.bottom;
  return boxes(some).filter((own) => boxes(others).some((other) => meet(own, other))).length;
}

/**
 * How many elements are not wholly within the first of `frame`, or else the window.
 * @param {string} selector
 * @param {string} [frame]
 */
function outside(selector, frame) {
  const outer = frame ? box(frame) : new DOMRect(0, 0, innerWidth, innerHeight);
  const isOut = (/** @type {DOMRect} */ own) => own.left < outer.left - 1 || own.right > outer.right + 1 || own.top < outer.top - 1 || own.bottom > outer.bottom + 1;
  return all(selector).filter((element) => isOut(element.getBoundingClientRect())).length;
}

/**
 * Whether nothing covers an element at its left end, its middle or its right end.
 * @param {string} selector
 */
function isUncovered(selector) {
  const { left, right, top, bottom } = box(selector);
  return [left + 6, (left + right) / 2, right - 6].every((x) => document.elementFromPoint(x, (top + bottom) / 2) === all(selector)[0]);
}

Object.assign(globalThis, { texts, aim, look, overlaps, outside, isUncovered });

// Lets a reader move around a large drawing and follow its arrows. Names from a script reach it only as text.

/** @typedef {{line: Element, label: Element, from: number, to: number}} Arrow */

/** Below this scale the text cannot be read, so a drawing opens at its start and not whole. */
const LEGIBLE = 0.6;
const MARGIN = 40;
/** A pointer that moves further than this while it is down is dragging. */
const SLACK = 4;

const root = /** @type {SVGSVGElement} */ (document.querySelector("svg"));
const drawing = /** @type {SVGGElement} */ (root.querySelector("#drawing"));
const states = /** @type {SVGGElement[]} */ ([...drawing.querySelectorAll(".state")]);
const labels = [...drawing.querySelectorAll(".label")];
/** @type {Arrow[]} */
const arrows = [...drawing.querySelectorAll(".arrow")].map((line, index) => ({
  line,
  label: labels[index],
  from: Number(line.getAttribute("data-from")),
  to: Number(line.getAttribute("data-to")),
}));
const ways = make("div", "");
const view = { x: 0, y: 0, scale: 1 };
/** @type {number | undefined} */
let chosen;
let dragged = 0;

/**
 * @param {string} tag
 * @param {string} className
 * @param {...(string | Node)} children
 */
function make(tag, className, ...children) {
  const element = document.createElementNS("http://www.w3.org/1999/xhtml", tag);
  element.className = className;
  element.append(...children);
  return element;
}

/**
 * @param {string} text
 * @param {() => void} onclick
 */
function button(text, onclick, className = "") {
  return Object.assign(make("button", className, text), { onclick });
}

/** @param {Element} element */
function nameOf(element) {
  return element.querySelector("title")?.textContent ?? "";
}

/** @param {Partial<typeof view>} change */
function move(change) {
  const { x, y, scale } = Object.assign(view, change);
  drawing.setAttribute("transform", `translate(${x} ${y}) scale(${scale})`);
}

function fittingScale() {
  const { width, height } = drawing.getBBox();
  return Math.min(1, (innerWidth - MARGIN) / width, (innerHeight - MARGIN) / height);
}

function fit() {
  const [{ x, y, width }, scale] = [drawing.getBBox(), fittingScale()];
  move({ scale, x: innerWidth / 2 - (x + width / 2) * scale, y: MARGIN / 2 - y * scale });
}

/**
 * Brings a state to the middle of the window's width, at a size that can be read.
 * @param {number} state
 */
function show(state) {
  const [{ x, y, width }, scale] = [states[state].getBBox(), view.scale < LEGIBLE ? 0.85 : view.scale];
  move({ scale, x: innerWidth / 2 - (x + width / 2) * scale, y: (state === 0 ? MARGIN : innerHeight / 3) - y * scale });
}

/** @param {number} factor */
function zoom(factor, x = innerWidth / 2, y = innerHeight / 2) {
  const scale = Math.max(fittingScale() / 2, Math.min(view.scale * factor, 4));
  move({ scale, x: x - ((x - view.x) * scale) / view.scale, y: y - ((y - view.y) * scale) / view.scale });
}

/**
 * Gives these elements a class, and takes it from all others.
 * @param {string} className
 * @param {Element[]} elements
 */
function mark(className, elements) {
  drawing.querySelectorAll(`.${className}`).forEach((element) => element.classList.remove(className));
  elements.forEach((element) => element.classList.add(className));
}

/** @param {Arrow} arrow */
function partsOf({ line, label, from, to }) {
  return [line, label, states[from], states[to]];
}

/**
 * @template {Element} Handle
 * @param {Handle} handle
 * @param {Arrow} arrow
 */
function lighting(handle, arrow) {
  handle.addEventListener("pointerenter", () => mark("lit", partsOf(arrow)));
  handle.addEventListener("pointerleave", () => mark("lit", []));
  return handle;
}

/**
 * Fades all but the arrows of a state, and lists those.
 * @param {number | undefined} state
 */
function choose(state) {
  chosen = state;
  const [out, into] = [arrows.filter(({ from }) => from === state), arrows.filter(({ from, to }) => to === state && from !== state)];
  drawing.classList.toggle("focused", state !== undefined);
  mark("chosen", state === undefined ? [] : [states[state]]);
  mark("near", [...out, ...into].flatMap(partsOf));
  mark("out", out.map(({ line }) => line));
  mark("lit", []);
  if (state === undefined) return ways.replaceChildren(make("p", "", "Click a state to see its arrows, or an arrow to follow it. Drag to move."));
  const way = (/** @type {Arrow} */ arrow, /** @type {string} */ text) => lighting(button(text, () => follow(arrow), "way"), arrow);
  ways.replaceChildren(
    make("p", "name", nameOf(states[state])),
    ...out.map((arrow) => way(arrow, `${nameOf(arrow.label)} → ${nameOf(states[arrow.to])}`)),
    ...(into.length > 0 ? [make("p", "", "Reached from")] : []),
    ...into.map((arrow) => way(arrow, `${nameOf(states[arrow.from])}: ${nameOf(arrow.label)}`)),
  );
}

/** @param {number} state */
function go(state) {
  choose(state);
  show(state);
}

/**
 * Goes to the head of an arrow, or from there back to its tail.
 * @param {Arrow} arrow
 */
function follow({ from, to }) {
  go(chosen === to ? from : to);
}

/** @param {MouseEvent} event */
function click({ target }) {
  if (!(target instanceof SVGElement) || dragged > SLACK) return;
  const group = target.closest("g");
  const [arrow, state] = [arrows.find(({ line, label }) => group === line || group === label), states.findIndex((own) => own === group)];
  if (arrow) follow(arrow);
  else choose(state < 0 ? undefined : state);
}

/** @param {KeyboardEvent} event */
function press(event) {
  const pan = (/** @type {number} */ right, /** @type {number} */ down) => () => move({ x: view.x - 80 * right, y: view.y - 80 * down });
  /** @type {Record<string, (() => void) | undefined>} */
  const actions = {
    ArrowLeft: pan(-1, 0),
    ArrowRight: pan(1, 0),
    ArrowUp: pan(0, -1),
    ArrowDown: pan(0, 1),
    Home: () => go(0),
    Escape: () => choose(undefined),
    "+": () => zoom(1.25),
    "-": () => zoom(0.8),
    0: fit,
  };
  if (!event.ctrlKey && !event.metaKey && !event.altKey) actions[event.key]?.();
}

function listen() {
  root.addEventListener("click", click);
  addEventListener("keydown", press);
  root.addEventListener("pointerdown", () => (dragged = 0));
  root.addEventListener("pointermove", ({ buttons, target, movementX, movementY }) => {
    if (buttons !== 1 || !(target instanceof SVGElement)) return;
    dragged += Math.hypot(movementX, movementY);
    move({ x: view.x + movementX, y: view.y + movementY });
  });
  const wheel = (/** @type {WheelEvent} */ event) => {
    if (!(event.target instanceof SVGElement)) return;
    event.preventDefault();
    if (event.ctrlKey) zoom(Math.exp(-event.deltaY / 300), event.clientX, event.clientY);
    else move({ x: view.x - event.deltaX, y: view.y - event.deltaY });
  };
  root.addEventListener("wheel", wheel, { passive: false });
}

function start() {
  root.classList.add("live");
  root.removeAttribute("viewBox");
  for (const arrow of arrows) {
    // A thin line is hard to hit, so each gets a wide one that cannot be seen.
    const grip = /** @type {Element} */ (arrow.line.appendChild(arrow.line.children[0].cloneNode()));
    grip.classList.add("grip");
    [arrow.line, arrow.label].forEach((handle) => lighting(handle, arrow));
  }
  const frame = root.appendChild(document.createElementNS("http://www.w3.org/2000/svg", "foreignObject"));
  ["width", "height"].forEach((side) => frame.setAttribute(side, "100%"));
  const buttons = [button("Start", () => go(0)), button("Fit", fit), button("+", () => zoom(1.25)), button("−", () => zoom(0.8))];
  frame.append(make("div", "panel", ...buttons, ways));
  listen();
  choose(undefined);
  fit();
  if (view.scale < LEGIBLE) show(0);
}

start();

// Draws each counterexample of a report as a sequence chart that can be stepped through.
// Whatever comes from a script is put on the page as text, through `make`, and never as markup.

/**
 * @typedef {object} Step
 * @property {"visible" | "hidden" | "internal" | "routine" | "delay"} kind
 * @property {string} time The clock when the step is over.
 * @property {string} label
 * @property {string | null} remark What the fault has to say of this step.
 * @property {number[]} parts The components that take part.
 * @property {number[]} places Where they perform the event.
 * @property {[number, number | null][]} changes Components with their new states; `null` for one that is gone.
 */

/**
 * @typedef {object} ChartData
 * @property {boolean} timed
 * @property {string} endTime
 * @property {number | null} loopStart
 * @property {number | null} offending
 * @property {number | null} place
 * @property {{name: string, first: number | null, notes: string[], places: number[]}[]} components
 * @property {string[]} lanes A short name for each component.
 * @property {Step[]} steps
 * @property {string[]} states
 * @property {{file: number, line: number, from: number, until: number}[]} places
 * @property {Record<number, {name: string, lines: Record<number, string>, replaced: Record<number, string>}>} files
 */

/**
 * A line of the chart. It stands for the steps from `from` up to `to`; the first line stands for none.
 * @typedef {{from: number, to: number, folded: boolean}} Row
 */

/** A run with more hidden steps than this opens with them folded. */
const HIDDEN_SHOWN = 60;
/** Of a very long run, this many rows are drawn at each end, and as many more each time that the middle is opened. */
const ROWS_DRAWN = 2000;
const PAGE = 10;

/**
 * @template {keyof HTMLElementTagNameMap} Tag
 * @param {Tag} tag
 * @param {string} className
 * @param {...(string | Node)} children
 * @returns {HTMLElementTagNameMap[Tag]}
 */
function make(tag, className, ...children) {
  const element = document.createElement(tag);
  element.className = className;
  element.append(...children);
  return element;
}

/**
 * @param {HTMLElement} parent
 * @param {HTMLElement[]} children There may be too many to pass as arguments.
 */
function fill(parent, children) {
  parent.replaceChildren();
  children.forEach((child) => parent.append(child));
}

/**
 * @param {number} count
 * @param {string} noun
 */
function counted(count, noun) {
  return `${count.toLocaleString("en")} ${noun}${count === 1 ? "" : "s"}`;
}

/** @param {Step} step */
function isHidden(step) {
  return step.kind !== "visible" && step.kind !== "delay";
}

/**
 * Scrolls `pane`, and not the page, until `element` is in view.
 * @param {HTMLElement} pane
 * @param {HTMLElement} element
 * @param {number} margin The room to leave above and below it.
 * @param {number} covered The height of a heading that stays at the top of the pane.
 */
function reveal(pane, element, margin, covered = 0) {
  const [outer, inner] = [pane.getBoundingClientRect(), element.getBoundingClientRect()];
  const above = inner.top - margin - covered - outer.top;
  const below = inner.bottom + margin - (outer.top + pane.clientHeight);
  pane.scrollTop += above < 0 ? above : Math.max(below, 0);
}

class Chart {
  /** @param {ChartData} story */
  constructor(story) {
    this.story = story;
    this.drawn = ROWS_DRAWN;
    /** @type {Set<number>} The steps at which the folds start that have been opened. */
    this.opened = new Set();
    /** @type {Row[]} */
    this.rows = [];
    this.selected = 0;
    this.fold = Object.assign(make("input", ""), { type: "checkbox", onchange: () => this.refold() });
    this.fold.checked = story.steps.filter(isHidden).length > HIDDEN_SHOWN;
    this.status = Object.assign(make("span", "status"), { role: "status" });
    this.body = make("div", "rows");
    this.lanes = story.components.map(({ name }, index) => Object.assign(make("div", "lane", make("span", "", story.lanes[index])), { title: name }));
    this.pane = this.makePane();
    this.states = make("div", "states");
    this.source = make("div", "source");
    const side = make("aside", "", make("h3", "", "Components"), this.states, this.source);
    this.element = make("div", "viewer", this.makeToolbar(), this.pane, side);
    this.element.onkeydown = (event) => this.press(event);
  }

  makePane() {
    const head = make("div", "head", make("div", "gutter", make("span", "time", "time"), make("span", "label", "event")));
    this.lanes.forEach((lane) => head.append(lane));
    const pane = make("div", this.story.timed ? "chart" : "chart untimed", make("div", "sheet", head, this.body));
    const longest = (/** @type {string[]} */ texts) => texts.reduce((most, text) => Math.max(most, text.length), 0);
    const events = this.story.steps.filter((step) => step.kind !== "delay");
    pane.style.setProperty("--lanes", String(this.lanes.length));
    pane.style.setProperty("--label-length", String(longest(events.map((step) => step.label))));
    pane.style.setProperty("--name-length", String(longest(this.story.lanes)));
    pane.style.setProperty("--time-length", String(Math.max(this.story.endTime.length, 4)));
    pane.classList.toggle("terse", longest(this.story.lanes) <= 3);
    return Object.assign(pane, { tabIndex: 0, role: "group", ariaLabel: "Sequence chart; the arrow keys step through it" });
  }

  makeToolbar() {
    /** @type {[string, () => number][]} */
    const moves = [
      ["Start", () => 0],
      ["Back", () => this.selected - 1],
      ["Forward", () => this.selected + 1],
      ["End", () => Infinity],
    ];
    const buttons = moves.map(([name, row]) => Object.assign(make("button", "", name), { onclick: () => this.select(row()) }));
    const fold = make("label", "", this.fold, "Fold hidden steps");
    fold.hidden = !this.story.steps.some(isHidden);
    const keys = ["↑", "↓", "Home", "End", ...(fold.hidden ? [] : ["H"])].map((key) => make("kbd", "", key));
    return make("div", "toolbar", make("span", "buttons", ...buttons), this.status, fold, make("span", "keys", make("span", "", "Click the chart for keys"), ...keys));
  }

  /** @param {KeyboardEvent} event */
  press(event) {
    /** @type {Record<string, (() => void) | undefined>} */
    const actions = {
      ArrowUp: () => this.select(this.selected - 1),
      ArrowDown: () => this.select(this.selected + 1),
      PageUp: () => this.select(this.selected - PAGE),
      PageDown: () => this.select(this.selected + PAGE),
      Home: () => this.select(0),
      End: () => this.select(Infinity),
      Enter: event.target === this.pane ? () => this.open(this.selected) : undefined,
      h: () => this.fold.click(),
      H: () => this.fold.click(),
    };
    const action = actions[event.key];
    if (action && !event.ctrlKey && !event.metaKey && !event.altKey) {
      event.preventDefault();
      action();
    }
  }

  /** The rows, with stretches of hidden steps and delays folded if that is asked for. */
  layOut() {
    const { steps } = this.story;
    const isQuiet = (/** @type {Step | undefined} */ step) => step && step.kind !== "visible" && step.remark === null;
    /** @type {Row[]} */
    const rows = [{ from: 0, to: 0, folded: false }];
    for (let from = 0, to = 1; from < steps.length; from = to++) {
      while (isQuiet(steps[from]) && isQuiet(steps[to])) to++;
      if (this.fold.checked && !this.opened.has(from) && isQuiet(steps[from]) && steps.slice(from, to).some(isHidden)) {
        rows.push({ from, to, folded: true });
      } else {
        for (let step = from; step < to; step++) rows.push({ from: step, to: step + 1, folded: false });
      }
    }
    if (rows.length <= 3 * this.drawn) return rows;
    const middle = { from: rows[this.drawn].from, to: rows[rows.length - this.drawn].from, folded: true };
    return [...rows.slice(0, this.drawn), middle, ...rows.slice(-this.drawn)];
  }

  /** @param {number} position Selects the first row by which this many steps have been taken. */
  draw(position) {
    this.rows = this.layOut();
    fill(this.body, this.rows.map((row, index) => this.makeRow(row, index)));
    this.select(this.rows.findIndex((row) => row.to >= position));
  }

  refold() {
    this.opened.clear();
    this.draw(this.rows[this.selected].to);
  }

  /** @param {number} index */
  open(index) {
    const { from, to, folded } = this.rows[index];
    if (!folded) return this.select(index);
    if (this.story.steps.slice(from, to).some((step) => step.kind === "visible") || !this.fold.checked) this.drawn += ROWS_DRAWN;
    this.opened.add(from);
    this.draw(from + 1);
  }

  /** @param {Row} row */
  timeAfter(row) {
    return this.story.steps[row.to - 1]?.time ?? "0";
  }

  /**
   * @param {Row} row
   * @param {number} index
   */
  makeRow(row, index) {
    const steps = this.story.steps.slice(row.from, row.to);
    const step = row.folded ? undefined : steps.at(0);
    const isTick = index === 0 || this.timeAfter(this.rows[index - 1]) !== this.timeAfter(row);
    const label = step?.label ?? (row.folded ? this.describeFold(row, steps) : "start");
    const isBanner = row.folded || step?.kind === "delay";
    const time = make("span", isTick ? "time tick" : "time", isTick ? this.timeAfter(row) : "");
    // A remark has a line of its own, so that it covers neither the event nor a dot.
    const remark = step?.remark ? [make("span", "remark", step.remark)] : [];
    const gutter = make("div", "gutter", time, make("div", "words", make("span", "label", isBanner ? "" : label), ...remark));
    const track = make("div", "track", ...(isBanner ? [make("span", "banner", label)] : this.makeMarks(step)));
    const element = make("div", `row ${step?.kind ?? (row.folded ? "folded" : "start")}`, gutter, track);
    element.classList.toggle("remarked", remark.length > 0);
    element.classList.toggle("offending", row.from === this.story.offending && step !== undefined);
    element.classList.toggle("looping", this.story.loopStart !== null && row.to > this.story.loopStart);
    return Object.assign(element, { title: label, onclick: () => this.open(index) });
  }

  /**
   * @param {Row} row
   * @param {Step[]} steps
   */
  describeFold(row, steps) {
    const events = steps.filter((step) => step.kind === "visible").length;
    const hidden = steps.filter(isHidden).length;
    const units = BigInt(this.timeAfter(row)) - BigInt(this.story.steps[row.from - 1]?.time ?? "0");
    const phrases = [events && counted(events, "event"), hidden && counted(hidden, "hidden step"), units && `time +${units}`];
    return phrases.filter(Boolean).join(", ");
  }

  /**
   * A dot on the lane of each component that takes part, and a bar that joins them.
   * @param {Step | undefined} step
   */
  makeMarks(step) {
    const lanes = [...(step?.parts ?? [])].sort((left, right) => left - right);
    const mark = (/** @type {string} */ name, /** @type {number} */ first, /** @type {number} */ last) => {
      const element = make("span", name);
      element.style.setProperty("--first", String(first));
      element.style.setProperty("--last", String(last));
      return element;
    };
    const bar = lanes.length > 1 ? [mark("bar", lanes[0], lanes[lanes.length - 1])] : [];
    return [...bar, ...lanes.map((lane) => mark("dot", lane, lane))];
  }

  /** @param {number} index */
  select(index) {
    this.body.children[this.selected]?.classList.remove("selected");
    this.selected = Math.max(0, Math.min(index, this.rows.length - 1));
    const [row, { steps, timed }] = [this.rows[this.selected], this.story];
    const element = /** @type {HTMLElement} */ (this.body.children[this.selected]);
    element.classList.add("selected");
    this.status.textContent = `Step ${row.to} of ${steps.length}${timed ? `, time ${this.timeAfter(row)}` : ""}`;
    const step = row.folded || row.to === 0 ? undefined : steps[row.from];
    const [active, isEnd] = [new Set(step?.parts), row.to === steps.length];
    this.lanes.forEach((lane, component) => lane.classList.toggle("active", active.has(component)));
    const stuck = isEnd ? this.story.components.flatMap((component) => component.places) : [];
    const blamed = isEnd && this.story.place !== null ? [this.story.place] : [];
    this.showSource(stuck.length > 0 ? [...blamed, ...stuck] : [...(step?.places ?? []), ...blamed]);
    this.showStates(row.to, active);
    reveal(this.pane, element, Math.min(30, this.pane.clientHeight / 8), this.lanes[0].offsetHeight);
    this.revealLane(step?.parts[0]);
  }

  /** @param {number | undefined} component */
  revealLane(component) {
    if (component === undefined) return;
    const left = this.lanes[component].offsetLeft - this.lanes[0].offsetLeft;
    const room = this.pane.clientWidth - this.lanes[0].offsetLeft - this.lanes[0].offsetWidth;
    if (left < this.pane.scrollLeft || left > this.pane.scrollLeft + room) this.pane.scrollLeft = left - room / 2;
  }

  /**
   * @param {number} position How many steps have been taken.
   * @param {Set<number>} active
   */
  showStates(position, active) {
    const { components, steps, states } = this.story;
    const now = components.map((component) => component.first);
    for (let step = 0; step < position; step++) {
      for (const [component, state] of steps[step].changes) now[component] = state;
    }
    const entries = components.flatMap(({ name, notes }, index) => {
      const state = now[index];
      if (state === null) return [];
      const remarks = position === steps.length ? notes.map((note) => make("div", "wait", note)) : [];
      return [make("div", active.has(index) ? "state active" : "state", make("b", "", name), make("div", "", states[state], ...remarks))];
    });
    fill(this.states, entries);
    const first = entries.find((entry) => entry.querySelector(".wait")) ?? entries.find((entry) => entry.matches(".active"));
    if (first) reveal(this.states, first, 8);
  }

  /** @param {number[]} indices The places to mark. The first decides which file is shown, and where. */
  showSource(indices) {
    const places = indices.map((index) => this.story.places[index]);
    this.source.querySelectorAll("mark").forEach((mark) => mark.replaceWith(mark.textContent ?? ""));
    this.source.querySelectorAll(".marked").forEach((line) => line.classList.remove("marked"));
    const anchor = places.at(0) ?? (this.source.hasChildNodes() ? undefined : this.story.places.at(0));
    if (!anchor) return;
    const { name, lines, replaced } = this.story.files[anchor.file];
    const rows = Object.entries(lines).map(([key, text]) => {
      const [number, characters] = [Number(key), [...text]];
      const place = places.find(({ file, line }) => file === anchor.file && line === number);
      const cut = (/** @type {number} */ from, until = Infinity) => characters.slice(from, until).join("");
      const pieces = place ? [cut(0, place.from), make("mark", "", cut(place.from, place.until)), cut(place.until)] : [text];
      const code = number in replaced ? make("span", "", make("s", "", ...pieces), " ", make("span", "aside", replaced[number])) : make("span", "", ...pieces);
      const row = make("div", place ? "line marked" : "line", make("span", "number", key), code);
      row.classList.toggle("gap", number > 1 && !(number - 1 in lines));
      return { number, row };
    });
    const listing = make("div", "listing");
    fill(listing, rows.map(({ row }) => row));
    this.source.replaceChildren(make("h3", "", name), listing);
    const shown = rows.find(({ number }) => number === anchor.line);
    if (shown) reveal(listing, shown.row, listing.clientHeight / 2 - 16);
  }
}

/**
 * Draws the chart of a section, the first time that it is open and in view.
 * @param {Element} section
 */
function mount(section) {
  const [plain, data] = [section.querySelector(".plain"), section.querySelector("script")];
  if (!plain || !data || section.closest("details:not([open])")) return;
  const chart = new Chart(JSON.parse(data.text));
  plain.replaceWith(chart.element);
  chart.draw(chart.story.steps.length);
}

/** @param {Element} section */
function isNear(section) {
  const { top, bottom } = section.getBoundingClientRect();
  return bottom > -innerHeight && top < 2 * innerHeight;
}

const sections = [...document.querySelectorAll(".counterexample")];
const watcher = new IntersectionObserver((entries) => entries.forEach((entry) => entry.isIntersecting && mount(entry.target)), {
  rootMargin: "100%",
});
sections.filter(isNear).forEach(mount);
sections.forEach((section) => watcher.observe(section));
addEventListener("toggle", () => sections.filter(isNear).forEach(mount), { capture: true });
addEventListener("beforeprint", () => sections.forEach(mount));

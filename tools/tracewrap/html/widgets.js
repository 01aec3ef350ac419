// Elements, tables, canvases and colours. Names reach the page only as text nodes or on a canvas.
"use strict";

/** @typedef {Node | string} Content */

/** @param {string} id */
function byId(id) {
  return /** @type {HTMLElement} */ (document.getElementById(id));
}

/** @param {string} id */
function inputById(id) {
  return /** @type {HTMLInputElement} */ (byId(id));
}

/** @param {string} id */
function canvasById(id) {
  return /** @type {HTMLCanvasElement} */ (byId(id));
}

/**
 * @template {keyof HTMLElementTagNameMap} Tag
 * @param {Tag} tag @param {string} className @param {Content[]} children
 */
function make(tag, className, ...children) {
  const element = document.createElement(tag);
  if (className) element.className = className;
  element.append(...children);
  return element;
}

/** @param {string} className @param {() => void} action @param {Content[]} children */
function button(className, action, ...children) {
  const element = make("button", className, ...children);
  element.addEventListener("click", action);
  return element;
}

/** @param {HTMLElement} element @param {Record<string, () => void>} actions by key */
function onKeys(element, actions) {
  element.addEventListener("keydown", event => {
    if (event.ctrlKey || event.metaKey || !(event.key in actions)) return;
    event.preventDefault();
    actions[event.key]();
  });
}

/** @param {HTMLElement} element @param {(event: MouseEvent) => string} describe */
function withTip(element, describe) {
  const tip = byId("tip");
  element.addEventListener("mouseleave", () => { tip.hidden = true; });
  element.addEventListener("mousemove", event => {
    tip.textContent = describe(event);
    tip.hidden = !tip.textContent;
    const below = event.clientY + 16, height = tip.offsetHeight;
    tip.style.left = `${clamp(event.clientX + 12, 0, innerWidth - tip.offsetWidth - 24)}px`;
    tip.style.top = `${below + height > innerHeight ? event.clientY - height - 8 : below}px`;
  });
}

// ---- Tables ----

/**
 * @template Row
 * @typedef {object} Column
 * @property {string} title
 * @property {(row: Row) => number | string} key  to sort by; numbers are set to the right
 * @property {(row: Row) => Content} [show]  if not the key itself
 */

/**
 * A sortable table, which shows `limit` rows until asked for more.
 * @template Row
 * @param {Row[]} unsorted @param {Column<Row>[]} columns
 */
function table(unsorted, columns, limit = 15) {
  const rows = unsorted.slice(), body = make("tbody", "");
  const classes = columns.map(({key}) => rows.length && typeof key(rows[0]) === "number" ? "number" : "");
  const more = button("more", () => { limit += 200; fill(); });
  const heads = columns.map((column, i) => make("th", classes[i], button("", () => sort(i), column.title)));

  function fill() {
    body.replaceChildren(...rows.slice(0, limit).map(row => make("tr", "", ...columns.map(
      ({key, show}, i) => make("td", classes[i], show ? show(row) : String(key(row)))))));
    more.hidden = rows.length <= limit;
    more.textContent = `Show more of ${count(rows.length)}`;
  }

  /** @param {number} index */
  function sort(index) {
    const {key} = columns[index], before = heads[index].getAttribute("aria-sort");
    const sign = before === "descending" || (!before && !classes[index]) ? 1 : -1;
    heads.forEach(head => head.removeAttribute("aria-sort"));
    heads[index].setAttribute("aria-sort", sign > 0 ? "ascending" : "descending");
    rows.sort((a, b) => sign * (key(a) < key(b) ? -1 : Number(key(a) > key(b))));
    fill();
  }

  fill();
  return make("div", "table", make("table", "", make("thead", "", make("tr", "", ...heads)), body), more);
}

/**
 * @template Row
 * @param {string} title @param {(row: Row) => number} key @param {(value: number) => string} format
 * @returns {Column<Row>}
 */
function numbers(title, key, format) {
  return {title, key, show: row => format(key(row))};
}

/** @param {number} part @param {number} whole */
function meter(part, whole) {
  const element = make("span", "meter", percent(part, whole));
  element.style.setProperty("--share", percent(part, whole));
  return element;
}

// ---- Colours ----

/** @type {Map<string, string>} */
const themeValues = new Map();

/** @param {string} name of a property of the style sheet */
function themed(name) {
  const key = `${document.documentElement.dataset.theme} ${name}`;
  if (!themeValues.has(key)) {
    themeValues.set(key, getComputedStyle(document.documentElement).getPropertyValue(`--${name}`).trim());
  }
  return String(themeValues.get(key));
}

/** @param {string} name */
function themedRgb(name) {
  return [1, 3, 5].map(at => parseInt(themed(name).slice(at, at + 2), 16));
}

/** Functions that stand out everywhere: those that the search found, and a finding's culprit. */
const emphasis = {matches: /** @type {?Set<number>} */ (null), blamed: -1};

/**
 * A function's colour, and that of text on it. Work is green, which leaves warm colours to waiting.
 * @param {number} func
 */
function functionColours(func) {
  const state = stateOf(func), ink = themed("ink"), black = "#10131a";
  if (emphasis.matches && emphasis.matches.has(func)) return [themed("match"), black];
  if (func < 0) return [themed("rule"), ink];
  if (func === emphasis.blamed) return [themed("blamed"), themed("card")];
  if (state !== "work") return [themed(state), state === "lock" || state === "barrier" ? black : ink];
  const hue = 70 + func * 0.618034 % 1 * 120;
  return [`hsl(${hue.toFixed(0)} ${themed("frame-saturation")} ${themed("frame-lightness")})`, ink];
}

/** @param {string} state @param {string} text */
function swatch(state, text = STATES.get(state) || state) {
  const patch = make("span", "swatch");
  patch.style.background = `var(--${state})`;
  return make("span", "", patch, text);
}

// ---- Canvases ----

/**
 * Clears a canvas, for drawing in CSS pixels.
 * @param {HTMLCanvasElement} canvas
 */
function freshContext(canvas) {
  canvas.width = Math.round(canvas.clientWidth * devicePixelRatio);
  canvas.height = Math.round(canvas.clientHeight * devicePixelRatio);
  const context = /** @type {CanvasRenderingContext2D} */ (canvas.getContext("2d"));
  context.scale(devicePixelRatio, devicePixelRatio);
  context.font = "11px system-ui, sans-serif";
  context.textBaseline = "middle";
  return context;
}

/**
 * Writes as much of `text` as fits.
 * @param {CanvasRenderingContext2D} context @param {string} text
 * @param {number} x @param {number} y @param {number} width
 */
function fitText(context, text, x, y, width) {
  if (width < 20) return;
  const needed = context.measureText(text).width;
  const shown = needed <= width ? text : `${text.slice(0, Math.max(1, text.length * width / needed - 2))}…`;
  context.fillText(shown, x, y, width);
}

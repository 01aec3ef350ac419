// All that the reader has chosen. It is kept in the address, so that reloading, Back and a link
// that is passed on give the same view. Controls only call change(), and views only watch().
"use strict";

const [firstFinding] = profile.ending.deadlock ? [] : profile.findings;
const firstBlamed = firstFinding && !firstFinding.section ? firstFinding.work : -1;

const FIRST_STATE = {
  /** The section that the latest choice was made in, or led to. */
  at: "",
  finding: -1,
  blamed: firstBlamed,
  func: firstBlamed >= 0 ? firstBlamed : profile.functions.findIndex((_, func) => !isIdle(func)),
  /** Of that function's source, or 0. */
  line: 0,
  search: "",

  /** Seconds into the run. If they leave nothing between them, the timeline shows all. */
  from: 0,
  to: 0,
  place: -1,
  thread: -1,
  /** What is picked on that thread: a time of the timeline, and the depth of a call or else 0. */
  mark: -1,
  depth: 0,
  /** Threads that are open though they would be closed, or the reverse, with dots between. */
  toggled: "",
  /** 1 or 0, or -1 to fit all threads if there are many. */
  fit: -1,
  path: true,
  arrows: true,

  /** The flame graph goes from callees to callers; starts from one function; is zoomed along a path. */
  upward: false,
  of: -1,
  zoom: "",
  idle: false,

  /** For each sorted table, its name and column: "functions-2" is descending, "functions_2" ascending. */
  sorts: "",
  trifles: false,
  threads: false,
  measure: "bytes",
};

/** @typedef {typeof FIRST_STATE} State */
/** @typedef {keyof State} StateKey */

const STATE_KEYS = /** @type {StateKey[]} */ (Object.keys(FIRST_STATE));

/**
 * The parts that are indices, and of how many things. An address may be that of another page.
 * @type {Partial<Record<StateKey, number>>}
 */
const INDEX_LIMITS = {
  blamed: profile.functions.length,
  func: profile.functions.length,
  of: profile.functions.length,
  thread: profile.threads.length,
  depth: nodes.length + 1,
};

/** A browser ignores a page that rewrites its address too often. */
const ADDRESS_DELAY_MS = 150;

/** @param {StateKey} key @param {?string} text */
function parsedValue(key, text) {
  const first = FIRST_STATE[key], number = Number(text), limit = INDEX_LIMITS[key];
  if (text === null) return first;
  if (typeof first === "string") return text;
  if (typeof first === "boolean") return text === "true";
  if (limit === undefined) return Number.isFinite(number) ? number : first;
  return Number.isInteger(number) && number >= -1 && number < limit ? number : first;
}

function stateInAddress() {
  const given = new URLSearchParams(location.hash.slice(1));
  return /** @type {State} */ (Object.fromEntries(STATE_KEYS.map(key => [key, parsedValue(key, given.get(key))])));
}

/** @type {Readonly<State>} */
const state = stateInAddress();

/** @type {{keys: StateKey[], update: () => void}[]} */
const watchers = [];
const unwritten = {gesture: "", timer: 0, address: ""};

/**
 * Calls `update` now, and whenever one of those parts has changed.
 * @param {StateKey[]} keys @param {() => void} update
 */
function watch(keys, update) {
  watchers.push({keys, update});
  update();
}

/**
 * Returns whether anything was new.
 * @param {Partial<State>} parts
 */
function adopt(parts) {
  const changed = STATE_KEYS.filter(key => key in parts && parts[key] !== state[key]);
  Object.assign(state, parts);
  watchers.filter(({keys}) => keys.some(key => changed.includes(key))).forEach(({update}) => update());
  return changed.length > 0;
}

function addressOfState() {
  return `#${new URLSearchParams(STATE_KEYS.filter(key => state[key] !== FIRST_STATE[key]).map(key => [key, String(state[key])]))}`;
}

function writeAddress() {
  clearTimeout(unwritten.timer);
  if (unwritten.address) history.replaceState(null, "", unwritten.address);
  unwritten.address = "";
}

/**
 * Makes an entry in the history. Changes in a row that name the same gesture share one.
 * @param {Partial<State>} parts
 */
function change(parts, gesture = "") {
  if (!adopt(parts)) return;
  if (gesture && gesture === unwritten.gesture) {
    clearTimeout(unwritten.timer);
    unwritten.address = addressOfState();
    unwritten.timer = setTimeout(writeAddress, ADDRESS_DELAY_MS);
    return;
  }
  writeAddress();
  history.pushState(null, "", addressOfState());
  unwritten.gesture = gesture;
}

addEventListener("popstate", () => {
  unwritten.gesture = unwritten.address = "";
  adopt(stateInAddress());
});

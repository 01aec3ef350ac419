// Where findings and rows lead: to a moment of the timeline, to the source, or to the flame graph.
"use strict";

/** @typedef {{label: string, go: () => void}} Lead */

/** @param {Lead} lead */
function leadButton({label, go}) {
  const element = button("link", go, make("span", "label", `${label} `), "→");
  element.title = label;
  element.setAttribute("aria-label", label);
  return element;
}

/**
 * Changes the view, and takes the reader and the focus to a section.
 * @param {string} section @param {Partial<State>} parts
 */
function visit(section, parts = {}) {
  change({...parts, at: section});
  const element = byId(section), target = element.querySelector(".entry") || element;
  element.scrollIntoView({block: "nearest"});
  if (target === element) element.tabIndex = -1;
  /** @type {HTMLElement} */ (target).focus({preventScroll: true});
}

/**
 * The parts of the view that choose a function, unless it is none.
 * @param {number} func @returns {Partial<State>}
 */
function choosing(func, line = 0) {
  return func < 0 ? {} : {func, line};
}

/** @param {number} from_s @param {number} to_s @returns {Partial<State>} */
function showingTime(from_s, to_s) {
  return {from: Number(from_s.toFixed(9)), to: Number(to_s.toFixed(9))};
}

/**
 * For a wait, the one that was waited for.
 * @param {Place} place
 */
function threadToSee(place) {
  return place.by >= 0 ? place.by : place.thread;
}

/**
 * @param {number} index of a place @param {number} work the function to blame
 * @param {Partial<State>} parts to change as well
 * @returns {?Lead} null if the timeline has nothing that shows it
 */
function timelineLead(index, work, parts = {finding: -1}) {
  const place = placeAt(index);
  if (!recorded || !place) return null;
  const time = showingTime(recorded.from_s + place.from / 1e9, recorded.from_s + place.to / 1e9);
  const thread = threadToSee(place);
  return {
    label: "Timeline",
    go: () => visit("timeline", {...time, ...choosing(work), blamed: work, place: index, thread, mark: -1, toggled: "", fit: 0, ...parts}),
  };
}

/** @param {number} func @param {number} line @param {Partial<State>} parts @returns {?Lead} */
function sourceLead(func, line, parts = {}) {
  return hasSource(func) ? {label: "Source", go: () => visit("source", {...choosing(func, line), ...parts})} : null;
}

/** @param {number} func @param {Partial<State>} parts @returns {Lead} */
function flameLead(func, parts = {finding: -1}) {
  return {
    label: "Flame graph",
    go: () => visit("flame", {...choosing(func), ...revealing(each => each === func), blamed: func, ...parts}),
  };
}

/**
 * A function's longest call, or its most samples in a row.
 * @param {number} func
 */
function functionLead(func) {
  return timelineLead(profile.functions[func].place, func) || flameLead(func);
}

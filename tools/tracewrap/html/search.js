// One search serves the flame graph, the table and the timeline. It finds names, files, and file:line.
"use strict";

/** @typedef {Map<number, number>} Matches  functions, the most time first, each with the line that was asked for or 0 */

/**
 * The functions that are known to have code at a line.
 * @param {string} file @param {number} line
 */
function functionsAtLine(file, line) {
  const isThere = (/** @type {string} */ where) => `/${where.toLowerCase()}`.endsWith(`/${baseName(file)}:${line}`);
  const sites = profile.locks.flatMap(lock => [...lock.sites, ...lock.holders]);
  return new Set([
    ...[...profile.functions.keys()].filter(func => isThere(profile.functions[func].where)),
    ...[...profile.lines, ...sites].filter(each => isThere(each.where)).map(each => each.func),
    ...profile.sources.filter(each => each.lines.some(([number]) => number === line && isThere(`${each.file}:${line}`))).map(
      each => each.func),
  ]);
}

/** @param {string} text @returns {Matches} */
function findFunctions(text) {
  const wanted = text.trim().toLowerCase(), all = profile.functions, [, file, digits] = /^(.*[^:]):(\d+)$/.exec(wanted) || [];
  const atLine = file ? functionsAtLine(file, Number(digits)) : new Set();
  const has = (/** @type {string} */ name) => name.toLowerCase().includes(wanted);
  const mayBeFile = !file && /\.\w+:?$/.test(wanted);
  const found = [...all.keys()].filter(func =>
    wanted && (atLine.has(func) || has(wholeName(func)) || has(shortName(func)) || (mayBeFile && has(all[func].where))));
  return new Map(found.sort((a, b) => all[b].total_s - all[a].total_s).map(func => [func, atLine.has(func) ? Number(digits) : 0]));
}

const latestSearch = {text: "", matches: /** @type {Matches} */ (new Map())};

function matchesNow() {
  if (latestSearch.text !== state.search) Object.assign(latestSearch, {text: state.search, matches: findFunctions(state.search)});
  return latestSearch.matches;
}

function isSearching() {
  return state.search.trim() !== "";
}

/** @param {number} func */
function isMatch(func) {
  return matchesNow().has(func);
}

/** @param {Matches} matches @param {number} func @returns {Partial<State>} */
function showingMatch(matches, func) {
  return {...choosing(func, matches.get(func)), ...revealing(each => each === func), at: "flame"};
}

/** @param {number} direction */
function nextMatch(direction) {
  const found = [...matchesNow().keys()], now = found.indexOf(state.func);
  if (found.length) change(showingMatch(matchesNow(), found[now < 0 ? 0 : (now + direction + found.length) % found.length]), "match");
}

function describeMatches() {
  const found = [...matchesNow().keys()], now = found.indexOf(state.func);
  if (!found.length) return isSearching() ? "Nothing found" : "";
  const total_s = outermostNodes(isMatch).reduce((sum, node) => sum + wholePart(node, false).time_s, 0);
  const estimated = found.some(func => profile.functions[func].total_estimated);
  return `${now < 0 || found.length < 2 ? "" : `${now + 1} of `}${counted(found.length, "function")} found, ` +
    `total ${timeAndShare(-1, total_s, estimated)}${now >= 0 && !profile.functions[state.func].total_s ? "; this one has no frame" : ""}`;
}

function startSearch() {
  const box = inputById("search");
  /**
   * The graph as it was before the search moved it. Each letter starts from there.
   * @type {Partial<State>}
   */
  let before = {};
  box.addEventListener("input", () => {
    if (!isSearching()) before = {upward: state.upward, of: state.of, idle: state.idle, zoom: state.zoom};
    change({...before, search: box.value, at: "flame"}, "search");
    const [first = -1] = matchesNow().keys();
    if (first >= 0) change(showingMatch(matchesNow(), first), "search");
  });
  box.addEventListener("keydown", event => {
    if (event.key === "Enter") nextMatch(event.shiftKey ? -1 : 1);
  });
  byId("next-match").addEventListener("click", () => nextMatch(1));
  document.addEventListener("keydown", event => {
    if (event.key !== "/" || event.target === box) return;
    event.preventDefault();
    byId("flame").scrollIntoView({block: "nearest"});
    box.focus();
    box.select();
  });
  watch(["search", "func"], () => {
    if (box.value !== state.search) box.value = state.search;
    byId("flame-matched").textContent = describeMatches();
    byId("next-match").hidden = matchesNow().size < 2;
  });
}

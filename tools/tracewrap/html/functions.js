// The function table, and one function's callers, callees and source lines.
"use strict";

/**
 * In a long table, functions with less than this share in total are listed only on request: one for
 * those that have time of their own, and one for those that have none.
 */
const TRIFLING_SHARE = 0.0005, TRIFLING_CALLER_SHARE = 0.005, LONG_TABLE = 30;
/** A longer file name may be broken over lines. */
const LONG_PLACE = 24;

/** @param {number} func */
function functionLink(func) {
  if (func < 0) return "";
  const link = button("link", () => visit("focus", choosing(func)), shortName(func));
  link.title = wholeName(func);
  return make("span", "name", link);
}

/** @param {Func} func @param {number} calls */
function markedCalls(func, calls) {
  return func.whole ? count(calls) : calls ? `${count(calls)}+` : "-";
}

/**
 * A time, and its share as every view counts it.
 * @param {number} func @param {number} time_s @param {boolean} estimated
 */
function timeAndShare(func, time_s, estimated) {
  if (!time_s) return "none";
  return markedTime(time_s, estimated) + (isIdle(func) ? "" : ` (${percent(time_s, profile.run.active_s)})`);
}

/**
 * Idle waits are in a total, but in no share.
 * @param {number} func @param {number} total_s @param {number} idle_s @param {boolean} estimated
 */
function describeTotal(func, total_s, idle_s, estimated) {
  if (isIdle(func) || idle_s <= TRIFLING_SHARE * total_s) return timeAndShare(func, total_s, estimated);
  return `${markedTime(total_s, estimated)}, or ${timeAndShare(func, Math.max(0, total_s - idle_s), estimated)} without idle waits`;
}

/** @param {number} index */
function describeTimes(index) {
  const {self_s, self_estimated, total_s, total_estimated} = profile.functions[index];
  const idle_s = outermostNodes(func => func === index).reduce((sum, node) => sum + idleTimes[node.index], 0);
  return `self ${timeAndShare(index, self_s, self_estimated)}, total ${describeTotal(index, total_s, idle_s, total_estimated)}`;
}

/** @param {string} where */
function shortPlace(where) {
  const place = baseName(where), element = make("span", place.length <= LONG_PLACE ? "dim place" : "dim", place);
  element.title = where;
  return element;
}

/** @param {number} index */
function isTrifling(index) {
  const {self_s, total_s} = profile.functions[index];
  return profile.functions.length > LONG_TABLE && total_s < (self_s ? TRIFLING_SHARE : TRIFLING_CALLER_SHARE) * profile.run.active_s;
}

function showFunctions() {
  const all = profile.functions, trifles = [...all.keys()].filter(isTrifling).length;
  const activeSelf = (/** @type {number} */ i) => isIdle(i) ? -1 : all[i].self_s;
  const rows = [...all.keys()].filter(isSearching() ? isMatch : i => state.trifles || !isTrifling(i));
  /** @type {Column<number>[]} */
  const columns = [
    {title: "self share", key: activeSelf, show: i => !isIdle(i) ? meter(all[i].self_s, profile.run.active_s) : "not counted"},
    {title: "self", key: i => all[i].self_s, show: i => markedTime(all[i].self_s, all[i].self_estimated)},
    {title: "total", key: i => all[i].total_s, show: i => markedTime(all[i].total_s, all[i].total_estimated)},
    {title: "calls", key: i => all[i].calls, show: i => markedCalls(all[i], all[i].calls)},
    {title: "function", key: i => all[i].name.toLowerCase(), show: functionLink},
    {title: "where", key: i => baseName(all[i].where), show: i => shortPlace(all[i].where)},
  ];
  if (profile.run.threads > 1 && all.some(func => func.critical_s > 0)) {
    columns.splice(3, 0, {
      title: "critical path",
      key: i => all[i].critical_s,
      show: i => all[i].critical_s ? markedTime(all[i].critical_s, all[i].self_estimated) : "",
    });
  }
  rows.sort((a, b) => activeSelf(b) - activeSelf(a));
  offerCheckbox("trifles", trifles > 0 && !isSearching());
  byId("trifle-count").textContent = count(trifles);
  byId("function-table").replaceChildren(
    rows.length ? table("functions", rows, columns, {limit: 15, leadOf: functionLead}) : "No functions.");
}

/**
 * Whether the same call, from one function to another, is open further out.
 * @param {CallNode} call @param {number} caller
 */
function isRepeated(call, caller) {
  return stackOf(call).some(above => above !== call && above.func === call.func && above.parent && above.parent.func === caller);
}

/** @param {number} func @param {boolean} outwards for its callers */
function neighbours(func, outwards) {
  /** @type {Map<number, {func: number, calls: number, total_s: number}>} */
  const found = new Map();
  for (const node of nodes) {
    const caller = node.parent ? node.parent.func : -1;
    if (caller < 0 || (outwards ? node.func : caller) !== func) continue;
    const other = outwards ? caller : node.func;
    const row = found.get(other) || {func: other, calls: 0, total_s: 0};
    row.calls += node.calls;
    row.total_s += isRepeated(node, caller) ? 0 : node.total_s;
    found.set(other, row);
  }
  return [...found.values()].sort((a, b) => b.total_s - a.total_s);
}

/** @param {number} func @param {boolean} outwards */
function neighbourTable(func, outwards) {
  const rows = neighbours(func, outwards).filter(row => row.calls || row.total_s), name = outwards ? "callers" : "callees";
  const callee = (/** @type {{func: number}} */ row) => profile.functions[outwards ? func : row.func];
  const element = !rows.length ? make("p", "dim", "None seen.") : table(name, rows, [
    {title: "total", key: row => row.total_s, show: row => markedTime(row.total_s, callee(row).total_estimated)},
    {title: "calls", key: row => row.calls, show: row => markedCalls(callee(row), row.calls)},
    {title: "function", key: row => functionName(row.func), show: row => functionLink(row.func)},
  ], {limit: 6});
  const graph = leadButton({label: "Flame graph", go: () => visit("flame", {of: func, upward: outwards, zoom: "", idle: isIdle(func)})});
  element.id = name;
  return [make("h3", "", outwards ? "Callers " : "Callees ", rows.length ? graph : ""), element];
}

/** @param {number} func */
function lineTable(func) {
  /** @type {Map<string, Line>} */
  const merged = new Map();
  for (const line of profile.lines.filter(each => each.func === func)) {
    const twin = merged.get(line.where) || {self_s: 0, total_s: 0};
    merged.set(line.where, {...line, self_s: line.self_s + twin.self_s, total_s: line.total_s + twin.total_s});
  }
  const rows = [...merged.values()].sort((a, b) => b.total_s - a.total_s);
  const element = !rows.length ? make("p", "dim", "No sample has a line in it.") : table("lines", rows, [
    numbers("total", row => row.total_s, sampledTime),
    numbers("self", row => row.self_s, sampledTime),
    {title: "line", key: row => row.where, show: row => shortPlace(row.where)},
  ], {limit: 6, leadOf: row => sourceLead(func, Number(row.where.slice(row.where.lastIndexOf(":") + 1)))});
  element.id = "lines";
  return element;
}

function showFocus() {
  const index = state.func, func = profile.functions[index], panel = byId("focus");
  panel.hidden = index < 0;
  if (index < 0) return;
  const leads = [functionLead(index), loopLead(index) || sourceLead(index, 0)];
  panel.replaceChildren(
    make("h2", "", shortName(index)),
    make("p", "dim signature", wholeName(index) === shortName(index) ? "" : wholeName(index)),
    make("p", "dim", func.where),
    make("p", "", describeTimes(index)),
    make("p", "links", ...leads.map(lead => lead ? leadButton(lead) : "")),
    ...neighbourTable(index, true),
    ...neighbourTable(index, false),
    make("h3", "", "Source lines, by CPU time"), lineTable(index),
    make("p", "note", profile.left_out["call path"] ? "Calls on the paths that were left out are not counted here." : ""));
}

function startFunctions() {
  bindCheckbox("trifles", "trifles");
  watch(["search", "trifles"], showFunctions);
  watch(["func"], showFocus);
}

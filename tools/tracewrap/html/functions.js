// The function table, and one function's callers, callees and source lines.
"use strict";

/** @param {number} func */
function functionLink(func) {
  return button("link", () => {
    showFocus(func);
    byId("focus").scrollIntoView({block: "nearest"});
  }, functionName(func));
}

/** @param {Func} func @param {number} time_s */
function markedTime(func, time_s) {
  return (func.estimated ? "~" : "") + seconds(time_s);
}

/** @param {Func} func @param {number} calls */
function markedCalls(func, calls) {
  return func.whole ? count(calls) : calls ? `${count(calls)}+` : "-";
}

/** @param {string} where */
function shortPlace(where) {
  const element = make("span", "dim", where.slice(where.lastIndexOf("/") + 1));
  element.title = where;
  return element;
}

/** @param {(func: number) => boolean} wanted */
function showFunctions(wanted) {
  const all = profile.functions;
  const rows = [...all.keys()].filter(wanted).sort((a, b) => all[b].self_s - all[a].self_s);
  /** @type {Column<number>[]} */
  const columns = [
    {
      title: "share",
      key: i => stateOf(i) === "condition" || stateOf(i) === "join" ? 0 : all[i].self_s,
      show: i => stateOf(i) === "condition" || stateOf(i) === "join" ? "idle" : meter(all[i].self_s, profile.run.active_s),
    },
    {title: "self", key: i => all[i].self_s, show: i => markedTime(all[i], all[i].self_s)},
    {title: "total", key: i => all[i].total_s, show: i => markedTime(all[i], all[i].total_s)},
    {title: "calls", key: i => all[i].calls, show: i => markedCalls(all[i], all[i].calls)},
    {title: "function", key: i => all[i].name.toLowerCase(), show: functionLink},
    {title: "where", key: i => all[i].where, show: i => shortPlace(all[i].where)},
  ];
  if (profile.run.threads > 1 && all.some(func => func.critical_s > 0)) {
    columns.splice(3, 0, numbers("critical path", i => all[i].critical_s, time_s => time_s ? seconds(time_s) : ""));
  }
  byId("function-table").replaceChildren(rows.length ? table(rows, columns) : "No functions.");
}

/**
 * Whether the same call, from one function to another, is open further out.
 * @param {CallNode} call @param {number} caller
 */
function isRepeated(call, caller) {
  for (let above = call.parent; above && above.parent; above = above.parent) {
    if (above.func === call.func && above.parent.func === caller) return true;
  }
  return false;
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
  const rows = neighbours(func, outwards);
  const element = !rows.length ? make("p", "dim", "None seen.") : table(rows, [
    numbers("total", row => row.total_s, seconds),
    {
      title: "calls",
      key: row => row.calls,
      show: row => markedCalls(profile.functions[outwards ? func : row.func], row.calls),
    },
    {title: "function", key: row => functionName(row.func), show: row => functionLink(row.func)},
  ], 6);
  element.id = outwards ? "callers" : "callees";
  return element;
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
  const element = !rows.length ? make("p", "dim", "No sample has a line in it.") : table(rows, [
    numbers("total", row => row.total_s, seconds),
    numbers("self", row => row.self_s, seconds),
    {title: "line", key: row => row.where, show: row => shortPlace(row.where)},
  ], 6);
  element.id = "lines";
  return element;
}

/** @param {number} index */
function showFocus(index) {
  if (index < 0) return;
  const func = profile.functions[index], panel = byId("focus"), heading = make("h2", "", func.name);
  const hadFocus = panel.contains(document.activeElement);
  panel.replaceChildren(
    heading,
    make("p", "dim", func.where),
    make("p", "", `${markedTime(func, func.self_s)} self, ${markedTime(func, func.total_s)} total`),
    make("h3", "", "Callers"), neighbourTable(index, true),
    make("h3", "", "Callees"), neighbourTable(index, false),
    make("h3", "", "Source lines, by CPU time"), lineTable(index),
    hasSource(index) ? button("link", () => goToSource(index, 0), "Show the source →") : "",
    make("p", "note", profile.left_out["call path"] ? "Calls on the paths that were left out are not counted here." : ""));
  showSource(index, 0);
  heading.tabIndex = -1;
  if (hadFocus) heading.focus({preventScroll: true});
}

// The sections that are only a table: steps, waits, locks, OpenMP regions and counters.
"use strict";

/**
 * Adds a table to the element of that id, or hides that if there are no rows.
 * @template Row
 * @param {string} id @param {Row[]} rows @param {Column<Row>[]} columns @param {(row: Row) => ?Lead} [leadOf]
 */
function fillSection(id, rows, columns, leadOf) {
  byId(id).hidden = !rows.length;
  byId(id).append(table(id.replace(/-/g, ""), rows, columns, {leadOf}));
}

/**
 * Waiting for work costs nothing by itself, so it has a table of its own below that of contention.
 * @template {{is_idle: boolean}} Row
 * @param {string} id @param {Row[]} rows @param {Column<Row>[]} columns @param {(row: Row) => ?Lead} leadOf
 */
function fillWithIdle(id, rows, columns, leadOf) {
  byId(id).hidden = !rows.length;
  fillSection(`${id}-busy`, rows.filter(row => !row.is_idle), columns, leadOf);
  fillSection(`${id}-idle`, rows.filter(row => row.is_idle), columns, leadOf);
}

/**
 * @template Row
 * @param {string} title @param {(row: Row) => number} funcOf @returns {Column<Row>}
 */
function functionColumn(title, funcOf) {
  return {title, key: row => functionName(funcOf(row)), show: row => functionLink(funcOf(row))};
}

/**
 * The callers that tell a site from those beside it, from the inside out.
 * @param {Site} site @param {Site[]} all
 */
function tellingCallers(site, all) {
  const stack = stackOf(nodes[site.node]).map(call => call.func), telling = new Set([site.under]);
  for (const other of all.filter(each => each.func === site.func && each.where === site.where)) {
    const theirs = stackOf(nodes[other.node]).map(call => call.func), first = stack.findIndex((func, i) => func !== theirs[i]);
    if (first > 0) telling.add(stack[first]);
  }
  return [...new Set(stack.slice(1))].filter(func => telling.has(func));
}

/** @param {Site} site @param {Site[]} all */
function siteLead(site, all) {
  return timelineLead(site.place, [site.func, ...tellingCallers(site, all)].slice(-1)[0]);
}

/**
 * A function's own times are not those of the waiting, so a site leads to one of its waits if it can.
 * @param {Site} site @param {Site[]} all
 */
function siteLine(site, all) {
  const lead = siteLead(site, all), words = [site.func, ...tellingCallers(site, all)].map(shortName).join(" under ");
  return make("div", "", `${seconds(site.wait_s)} `, lead ? button("link", lead.go, words) : words, " ", shortPlace(site.where));
}

/** @param {string} title @param {"sites" | "holders"} side @returns {Column<LockRow>} */
function siteColumn(title, side) {
  return {
    title,
    key: lock => lock[side].length ? functionName(lock[side][0].func) : "",
    show: lock => make("div", "", ...lock[side].filter((site, i) => !i || site.wait_s > 0).map((site, _, all) => siteLine(site, all))),
  };
}

/** @param {LockRow} lock */
function lockLead({holders, sites}) {
  const leads = [holders, sites].flatMap(all => all.map(site => siteLead(site, all)));
  return leads.find(Boolean) || (sites.length ? flameLead(sites[0].func) : null);
}

function showSteps() {
  const {steps} = profile;
  byId("steps").hidden = !steps;
  if (!steps) return;
  byId("step-sentences").append(...steps.sentences.map(sentence => make("p", "", sentence)));
  if (steps.slow.length) byId("over-time-help").append(" Orange steps took longer than was usual then.");
  if (knownSteps.length && knownSteps.length < steps.count) {
    byId("over-time-help").append(` There are bars for the ${count(knownSteps.length)} of ${counted(steps.count, "step")} ` +
      "whose own times were kept.");
  }
  fillSection("steps", steps.slow, [
    numbers("took", slow => slow.time_s, seconds),
    numbers("usual", slow => slow.usual_s, seconds),
    numbers("step", slow => slow.step, String),
    numbers("at", slow => slow.at_s, seconds),
    {title: "cause", key: slow => slow.cause},
  ], slow => timelineLead(slow.place, slow.work) || (slow.work < 0 ? null : flameLead(slow.work)));
}

function showWaits() {
  fillWithIdle("waits", profile.waits, [
    numbers("waited", wait => wait.wait_s, seconds),
    {title: "kind", key: wait => wait.kind, show: wait => swatch(wait.kind)},
    ...profile.run.ranks ? [{title: "who", key: (/** @type {Wait} */ wait) => wait.waiters}] : [],
    {
      title: "in",
      key: wait => functionName(wait.call),
      show: wait => make("span", "", wait.kind === "device_idle" ? "a queue, before " : "", functionLink(wait.call)),
    },
    {title: "for", key: wait => threadName(wait.thread)},
    functionColumn("which was in", wait => wait.work),
  ], wait => timelineLead(wait.place, wait.work) || flameLead(wait.work < 0 ? wait.call : wait.work));
  fillWithIdle("locks", profile.locks, [
    numbers("waited", lock => lock.wait_s, seconds),
    numbers("taken", lock => lock.acquisitions, count),
    numbers("contended", lock => lock.contended, count),
    {title: "name", key: lock => lock.name, show: lock => make("span", "", lock.name, " ", make("span", "dim", lock.kind))},
    siteColumn("waiting, by where it was", "sites"),
    siteColumn("waiting, by the holder or latecomer", "holders"),
  ], lockLead);
}

function showTables() {
  const whereOf = (/** @type {Parallel} */ region) => region.func < 0 ? "" : profile.functions[region.func].where;
  showSteps();
  showWaits();
  fillSection("openmp", profile.openmp, [
    numbers("elapsed", region => region.wall_s, seconds),
    numbers("runs", region => region.instances, count),
    numbers("threads", region => region.threads, count),
    numbers("waited", region => region.wait_s, seconds),
    {title: "imbalance", key: region => region.barrier_s / (region.time_s || 1), show: region => meter(region.barrier_s, region.time_s)},
    functionColumn("region", region => region.func),
    {title: "where", key: whereOf, show: region => shortPlace(whereOf(region))},
    functionColumn("the team waited for", region => region.cause),
  ], region => timelineLead(region.place, region.func) || flameLead(region.func));
  fillSection("values", profile.series, [
    {title: "name", key: series => series.name},
    numbers("count", series => series.count, count),
    .../** @type {const} */ (["min", "mean", "max", "last"]).map(title => ({
      title,
      key: (/** @type {Series} */ series) => series[title] || 0,
      show: (/** @type {Series} */ series) => series.is_counter ? quantity(series[title]) : "",
    })),
  ]);
}

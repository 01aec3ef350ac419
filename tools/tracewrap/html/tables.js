// The sections that are only a table: steps, waits, locks, OpenMP regions and counters.
"use strict";

/**
 * @template Row
 * @param {string} id @param {Row[]} rows @param {Column<Row>[]} columns
 */
function fillSection(id, rows, columns) {
  byId(id).hidden = !rows.length;
  byId(id).append(table(rows, columns, 10));
}

/** @param {number} func */
function linkIfAny(func) {
  return func < 0 ? "" : functionLink(func);
}

/** @param {Site[]} sites */
function siteList(sites) {
  return make("div", "", ...sites.map(
    site => make("div", "", `${seconds(site.wait_s)} `, linkIfAny(site.func), " ", shortPlace(site.where))));
}

/** @param {Site[]} sites */
function firstSite(sites) {
  return sites.length ? functionName(sites[0].func) : "";
}

function showSteps() {
  const steps = profile.steps;
  byId("steps").hidden = !steps;
  if (!steps) return;
  byId("steps").append(...steps.sentences.map(sentence => make("p", "", sentence)));
  if (!steps.slow.length) return;
  byId("steps").append(table(steps.slow, [
    numbers("took", slow => slow.time_s, seconds),
    numbers("step", slow => slow.step, String),
    numbers("at", slow => slow.at_s, seconds),
    {title: "cause", key: slow => slow.cause},
  ], 10));
}

function showTables() {
  showSteps();
  fillSection("waits", profile.waits, [
    numbers("waited", wait => wait.wait_s, seconds),
    {title: "kind", key: wait => wait.kind, show: wait => swatch(wait.kind)},
    ...profile.run.ranks ? [{title: "who", key: (/** @type {Wait} */ wait) => wait.waiters}] : [],
    {title: "in", key: wait => functionName(wait.call), show: wait => linkIfAny(wait.call)},
    {title: "for", key: wait => threadName(wait.thread)},
    {title: "which was in", key: wait => functionName(wait.work), show: wait => linkIfAny(wait.work)},
  ]);
  fillSection("locks", profile.locks, [
    numbers("waited", lock => lock.wait_s, seconds),
    numbers("taken", lock => lock.acquisitions, count),
    numbers("contended", lock => lock.contended, count),
    {title: "name", key: lock => lock.name, show: lock => make("span", "", lock.name, " ", make("span", "dim", lock.kind))},
    {title: "waited for in", key: lock => firstSite(lock.sites), show: lock => siteList(lock.sites)},
    {title: "held, or kept waiting, in", key: lock => firstSite(lock.holders), show: lock => siteList(lock.holders)},
  ]);
  fillSection("openmp", profile.openmp, [
    numbers("elapsed", region => region.wall_s, seconds),
    numbers("runs", region => region.instances, count),
    numbers("threads", region => region.threads, count),
    numbers("waited", region => region.wait_s, seconds),
    {title: "imbalance", key: region => region.barrier_s / (region.time_s || 1), show: region => meter(region.barrier_s, region.time_s)},
    {title: "region", key: region => functionName(region.func), show: region => functionLink(region.func)},
    {title: "the team waited for", key: region => functionName(region.cause), show: region => linkIfAny(region.cause)},
  ]);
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

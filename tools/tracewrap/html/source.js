// The table of loops, and the chosen function's source with the time of each line and loop.
"use strict";

/** Of a function's time. A smaller loop is not offered as the one to look at. */
const LEAST_LOOP_SHARE = 0.1;

const loopsByOwnTime = profile.loops.filter(loop => loop.own_s > 0).sort((a, b) => b.own_s - a.own_s);

/** @param {number} time_s */
function sampledTime(time_s) {
  return time_s ? `~${seconds(time_s)}` : "";
}

/** @param {Loop} loop */
function describeLoop(loop) {
  const events = Object.entries(loop.events || {}).map(([name, amount]) => `; ${name} ~${quantity(amount)}`);
  return loop.summary + events.join("");
}

/** @param {Loop[]} loops @param {number} line */
function loopBars(loops, line) {
  return make("td", "loop-bars", "│".repeat(loops.filter(loop => loop.line <= line && line <= loop.end_line).length));
}

/** @param {Listing} listing */
function listingTable({lines, loops}) {
  const most_s = Math.max(...lines.map(line => line[3])), waiting = loops.slice(), body = make("tbody", "");
  for (const [number, text, self_s, total_s] of lines) {
    while (waiting.length && waiting[0].line <= number) {
      const loop = /** @type {Loop} */ (waiting.shift());
      const row = make("tr", "loop", make("td", "number", sampledTime(loop.total_s)), make("td", ""), make("td", ""),
        loopBars(loops, loop.line), make("td", "", `loop to line ${loop.end_line}, ` +
          `${percent(loop.total_s, profile.run.active_s)} of the time: ${describeLoop(loop)}`));
      row.dataset.line = String(loop.line);
      body.append(row);
    }
    const time = make("td", "number heat", sampledTime(total_s));
    time.style.setProperty("--share", percent(total_s, most_s));
    const row = make("tr", "", time, make("td", "number", sampledTime(self_s)), make("td", "number dim", String(number)),
      loopBars(loops, number), make("td", "code", text));
    row.dataset.line = String(number);
    body.append(row);
  }
  const heads = ["total", "self", "line", "", ""].map(title => make("th", title ? "number" : "", title));
  return make("table", "listing", make("thead", "", make("tr", "", ...heads)), body);
}

/** @param {number} func */
function hasSource(func) {
  return profile.sources.some(listing => listing.func === func);
}

/**
 * The loop with the most time of its own in a function, or in the untimed code that it calls.
 * @param {number} func @returns {?Lead}
 */
function loopLead(func) {
  const within = new Set([func]), paths = nodes.filter(node => node.func === func);
  for (const node of paths) {
    within.add(node.func);
    paths.push(...node.children.filter(child => !child.timed && child.total_s > profile.functions[child.func].total_s / 2));
  }
  const loop = loopsByOwnTime.find(each => within.has(each.func) && hasSource(each.func));
  const lead = loop && loop.own_s >= LEAST_LOOP_SHARE * profile.functions[func].total_s && sourceLead(loop.func, loop.line);
  return loop && lead ? {...lead, label: `Loop at ${loop.place}`} : null;
}

function showSource() {
  const listings = profile.sources.filter(listing => listing.func === state.func), box = byId("source-body");
  byId("source-name").textContent = shortName(state.func);
  box.replaceChildren(...listings.flatMap(listing => [
    make("p", "dim", listing.file), make("p", "alert", listing.problem), listingTable(listing)]));
  if (!listings.length) {
    box.append(make("p", "dim", "None here. It has no samples of its own, was built without -g, or was left out."));
  }
  const row = box.querySelector(`[data-line="${state.line}"]`);
  if (row) row.setAttribute("aria-current", "true");
  box.scrollTop = 0;
  if (row) box.scrollTop = row.getBoundingClientRect().top - box.getBoundingClientRect().top - 48;
}

function startSource() {
  byId("source").hidden = !profile.sources.length;
  fillSection("loops", loopsByOwnTime, [
    {title: "share", key: loop => loop.own_s, show: loop => meter(loop.own_s, profile.run.active_s)},
    numbers("without inner loops", loop => loop.own_s, sampledTime),
    {title: "loop", key: loop => loop.place},
    {title: "in", key: loop => functionName(loop.func), show: loop => functionLink(loop.func)},
    {title: "code", key: describeLoop},
  ], loop => sourceLead(loop.func, loop.line));
  watch(["func", "line"], showSource);
}

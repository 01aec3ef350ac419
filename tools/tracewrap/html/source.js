// The table of loops, and the chosen function's source with the time of each line and loop.
"use strict";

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
    body.append(make("tr", "", time, make("td", "number", sampledTime(self_s)), make("td", "number dim", String(number)),
      loopBars(loops, number), make("td", "code", text)));
  }
  const heads = ["total", "self", "line", "", ""].map(title => make("th", title ? "number" : "", title));
  return make("table", "listing", make("thead", "", make("tr", "", ...heads)), body);
}

/** @param {number} func */
function hasSource(func) {
  return profile.sources.some(listing => listing.func === func);
}

/** @param {number} func @param {number} line of a loop to show, or 0 */
function showSource(func, line) {
  const listings = profile.sources.filter(listing => listing.func === func), box = byId("source-body");
  byId("source-name").textContent = functionName(func);
  box.replaceChildren(...listings.flatMap(listing => [
    make("p", "dim", listing.file), make("p", "alert", listing.problem), listingTable(listing)]));
  if (!listings.length) {
    box.append(make("p", "dim", "None here. It has no samples of its own, was built without -g, or was left out."));
  }
  const row = box.querySelector(`[data-line="${line}"]`);
  if (row) row.setAttribute("aria-current", "true");
  box.scrollTop = 0;
  if (row) box.scrollTop = row.getBoundingClientRect().top - box.getBoundingClientRect().top - 48;
}

/** @param {number} func @param {number} line */
function goToSource(func, line) {
  showFocus(func);
  showSource(func, line);
  byId("source").scrollIntoView({block: "nearest"});
  byId("source-body").focus({preventScroll: true});
}

function showLoops() {
  const loops = profile.loops.filter(loop => loop.own_s > 0).sort((a, b) => b.own_s - a.own_s);
  byId("source").hidden = !profile.sources.length;
  fillSection("loops", loops, [
    {title: "share", key: loop => loop.own_s, show: loop => meter(loop.own_s, profile.run.active_s)},
    numbers("without inner loops", loop => loop.own_s, sampledTime),
    {
      title: "loop",
      key: loop => loop.place,
      show: loop => hasSource(loop.func) ? button("link", () => goToSource(loop.func, loop.line), loop.place) : loop.place,
    },
    {title: "in", key: loop => functionName(loop.func), show: loop => functionLink(loop.func)},
    {title: "code", key: describeLoop},
  ]);
}

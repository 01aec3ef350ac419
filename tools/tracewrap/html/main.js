// The top of the page, and what ties its parts together.
"use strict";

function showTitle() {
  const {program, wall_s, ranks, processes, threads, complete} = profile.run;
  const group = ranks ? `${counted(ranks, "rank")}, ` : processes > 1 ? `${counted(processes, "process")}, ` : "";
  document.title = `${program} - tracewrap`;
  byId("title").replaceChildren(
    `${program}: ${seconds(wall_s)}, ${group}${counted(threads, "thread")}`, make("span", "alert", complete ? "" : ", INCOMPLETE"));
}

function showTrust() {
  const {run} = profile, warnings = make("div", "alert", ...run.warnings.map(text => make("p", "", text)));
  const leftOut = Object.entries(profile.left_out).filter(([, many]) => many).map(([noun, many]) => counted(many, noun));
  warnings.id = "warnings";
  byId("trust").append(
    make("p", run.complete ? "" : "alert", run.trust),
    ...run.crowding ? [make("p", "alert", run.crowding)] : [],
    warnings,
    make("p", "note", leftOut.length ? `To stay small, this page leaves out the least of the run: ${leftOut.join(", ")}.` : ""));
}

/** @param {number} work */
function blame(work) {
  emphasis.blamed = work;
  byId("blamed").replaceChildren(work < 0 ? "" : swatch("blamed", `blamed: ${functionName(work).slice(0, 60)}`));
  showFocus(work);
}

/** @param {?TimelinePanel} timeline @param {FlameGraph} flame */
function showFindings(timeline, flame) {
  const buttons = profile.findings.map(({kind, text, advice, work, line}, i) => {
    const place = recorded && recorded.places[i], inSource = line > 0 && hasSource(work);
    const element = button("", () => {
      buttons.forEach(each => each.setAttribute("aria-current", String(each === element)));
      blame(work);
      flame.draw();
      if (inSource) goToSource(work, line);
      else if (timeline && place) timeline.goTo(place, work);
      else byId("flame").scrollIntoView({block: "nearest"});
    }, make("b", "", kind), make("span", "words", make("span", "text", text), make("span", "advice", advice)),
    make("span", "link", inSource ? "In the source →" : place ? "In the timeline →" : "In the flame graph →"));
    return element;
  });
  byId("finding-list").append(...buttons.map(each => make("li", "", each)));
  if (!buttons.length) byId("findings").append(make("p", "dim", "Nothing stands out."));
}

/**
 * One search serves the flame graph, the table and the timeline.
 * @param {?TimelinePanel} timeline @param {FlameGraph} flame
 */
function listenToSearch(timeline, flame) {
  const search = inputById("search");
  search.addEventListener("input", () => {
    const wanted = search.value.trim().toLowerCase();
    const found = new Set([...profile.functions.keys()].filter(i => functionName(i).toLowerCase().includes(wanted)));
    emphasis.matches = wanted ? found : null;
    flame.showMatches();
    if (timeline) timeline.refresh();
    showFunctions(func => found.has(func));
  });
  document.addEventListener("keydown", event => {
    if (event.key !== "/" || event.target === search) return;
    event.preventDefault();
    search.focus();
    search.select();
  });
}

function showContents() {
  for (const section of document.querySelectorAll("section[data-name]:not([hidden])")) {
    const link = make("a", "", String(section.getAttribute("data-name")));
    link.href = `#${section.id}`;
    byId("contents").append(link);
  }
}

function start() {
  const system = matchMedia("(prefers-color-scheme: dark)"), {dataset} = document.documentElement;
  const timeline = recorded && new TimelinePanel(recorded), flame = new FlameGraph();
  const heatMap = profile.traffic.pairs.length ? new HeatMap() : null;

  function draw() {
    showBalance();
    if (timeline) timeline.refresh();
    if (heatMap) heatMap.draw();
  }

  /** @param {boolean} dark */
  function setTheme(dark) {
    dataset.theme = dark ? "dark" : "light";
    byId("theme").textContent = dark ? "Light" : "Dark";
    flame.draw();
    draw();
  }

  if (!timeline) {
    byId("timeline-body").hidden = byId("timeline-tools").hidden = true;
    byId("timeline-note").textContent = "There is no timeline here: the run has no timed calls, or had TRACE_MODE=profile.";
  }
  byId("traffic").hidden = !heatMap;
  byId("focus").hidden = !profile.functions.length;
  showTitle();
  showTrust();
  byId("ending").append(make("pre", "", profile.ending.trim()));
  byId("ending").hidden = !profile.ending;
  showFindings(timeline, flame);
  showFunctions(() => true);
  if (profile.functions.length) showFocus(0);
  if (profile.findings.length) blame(profile.findings[0].work);
  showLoops();
  showTables();
  setTheme(system.matches);
  showContents();
  listenToSearch(timeline, flame);
  system.addEventListener("change", () => setTheme(system.matches));
  byId("theme").addEventListener("click", () => setTheme(dataset.theme !== "dark"));
  byId("every-thread").addEventListener("change", showBalance);
  addEventListener("resize", draw);
  requestAnimationFrame(() => setTimeout(() => performance.mark("drawn")));
}

start();

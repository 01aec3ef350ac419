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

function showBlamed() {
  const {blamed} = state, loop = blamed >= 0 && loopLead(blamed);
  byId("blamed").replaceChildren(...blamed < 0 ? [] : [swatch("blamed", "blamed: "), functionLink(blamed)]);
  byId("blamed-loop").replaceChildren(loop ? leadButton(loop) : "");
}

function showContents() {
  for (const section of document.querySelectorAll("section[data-name]:not([hidden])")) {
    const link = make("a", "", String(section.getAttribute("data-name")));
    link.href = `#at=${section.id}`;
    link.addEventListener("click", event => {
      event.preventDefault();
      visit(section.id);
      section.scrollIntoView();
    });
    byId("contents").append(link);
  }
}

/** The header stays in sight, and is taller in a narrow window. */
function leaveRoomForHeader() {
  document.documentElement.style.scrollPaddingTop = `${byId("header").offsetHeight + 10}px`;
}

/** After a reload, or through the history, the browser finds the place by itself. */
function scrollToLinkedSection() {
  const [navigation] = /** @type {PerformanceNavigationTiming[]} */ (performance.getEntriesByType("navigation"));
  const section = document.getElementById(state.at);
  if (section && navigation.type === "navigate") section.scrollIntoView({block: "nearest"});
}

/** @param {() => void} draw every canvas */
function startTheme(draw) {
  const system = matchMedia("(prefers-color-scheme: dark)"), {dataset} = document.documentElement;
  /** @param {boolean} dark */
  function setTheme(dark) {
    dataset.theme = dark ? "dark" : "light";
    byId("theme").textContent = dark ? "Light" : "Dark";
    draw();
  }
  system.addEventListener("change", () => setTheme(system.matches));
  byId("theme").addEventListener("click", () => setTheme(dataset.theme !== "dark"));
  setTheme(system.matches);
}

function start() {
  const hasIntervals = profile.intervals.length > 1, hasTraffic = profile.traffic.pairs.length > 0;
  byId("over-time").hidden = !hasIntervals && !profile.steps;
  byId("over-time-body").hidden = !hasIntervals;
  byId("traffic").hidden = !hasTraffic;
  if (!recorded) {
    byId("timeline-body").hidden = byId("timeline-tools").hidden = true;
    byId("timeline-note").textContent = "There is no timeline here: the run has no timed calls or samples, or had TRACE_MODE=profile.";
  }
  showTitle();
  showTrust();
  startFunctions();
  startSource();
  startSearch();
  startBalance();
  showTables();
  showDevices();
  showFindings();
  showContents();
  watch(["blamed"], showBlamed);

  const timeline = recorded && new TimelinePanel(recorded);
  const views = [new FlameGraph(), ...hasIntervals ? [new OverTime()] : [], ...hasTraffic ? [new HeatMap()] : []];
  function draw() {
    leaveRoomForHeader();
    showBalance();
    views.forEach(view => view.draw());
    if (timeline) timeline.refresh();
  }
  startTheme(draw);
  addEventListener("resize", draw);
  scrollToLinkedSection();
  requestAnimationFrame(() => setTimeout(() => performance.mark("drawn")));
}

start();

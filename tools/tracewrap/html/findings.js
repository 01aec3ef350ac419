// What to look at first: each finding with its reason and advice, and where it leads.
"use strict";

const REASONS = new Map([
  ["work", "work"],
  ["no_cpu", "no CPU"],
  ["blocked", "asleep or in I/O"],
  ["kernel", "in the kernel"],
  ["unknown", "not known"],
]);

/**
 * The first is the one that a click on the finding follows.
 * @param {Finding} finding @param {number} index @returns {Lead[]}
 */
function leadsOfFinding({kind, work, line, place, section, reason}, index) {
  const parts = {finding: index, blamed: section ? -1 : work}, own = section && byId(section);
  const overTime = {label: "Over time", go: () => visit("over-time", {...choosing(work), ...parts})};
  const leads = [
    line > 0 ? sourceLead(work, line, parts) : null,
    own && !own.hidden ? {label: String(own.dataset.name), go: () => visit(section, {...choosing(work), ...parts})} : null,
    kind === "slowdown" ? overTime : null,
    timelineLead(place, work, parts),
    kind === "slow_step" ? overTime : null,
  ].flatMap(lead => lead ? [lead] : []);
  const loop = work >= 0 && !line && !section && reason === "work" && loopLead(work);
  return [...leads.length ? leads : [flameLead(work, parts)], ...loop ? [loop] : []];
}

/**
 * @param {{kind: string, reason: string, text: string, advice: string}} words
 * @param {Lead[]} leads @param {number} index
 */
function findingItem({kind, reason, text, advice}, [first, ...others], index) {
  const main = button("finding", first.go,
    make("span", "kind", make("b", "", kind), make("span", "reason dim", reason ? `reason: ${REASONS.get(reason)}` : "")),
    make("span", "words", make("span", "text", text), make("span", "advice", advice)),
    make("span", "link", `${first.label} →`));
  const item = make("li", "", main, ...others.length ? [make("p", "links", ...others.map(leadButton))] : []);
  watch(["finding"], () => item.setAttribute("aria-current", String(state.finding === index)));
  return item;
}

/**
 * It takes no time that was measured, so the report's findings have no place for it.
 * @param {NonNullable<Profile["ending"]["deadlock"]>} deadlock
 */
function deadlockItem({members, count: many, thread}) {
  const index = profile.findings.length;
  const lead = !recorded ? {label: "Where they stood", go: () => visit("ending", {finding: index})} : {
    label: "Timeline",
    go: () => visit("timeline", {...showingTime(0, 0), finding: index, blamed: -1, thread, place: -1, mark: -1, fit: 0}),
  };
  return findingItem({
    kind: "deadlock",
    reason: "",
    text: `The run could never end: ${members} ${many > 1 ? "wait for each other" : "waits for itself"}. ` +
      "All times here are from before that.",
    advice: "Break the circle that is shown above: have every thread take its locks, or make its calls, in one order.",
  }, [lead], index);
}

function showFindings() {
  const {findings, ending} = profile;
  const items = findings.map((finding, index) => findingItem(finding, leadsOfFinding(finding, index), index));
  if (ending.deadlock) items.unshift(deadlockItem(ending.deadlock));
  byId("finding-list").append(...items);
  if (!items.length) byId("findings").append(make("p", "dim", "Nothing stands out."));
  byId("ending").append(make("pre", "", ending.text.trim()));
  byId("ending").hidden = !ending.text;
}

// What the timeline says: in tooltips, in its status line, and in the note below it.
"use strict";

const SAMPLE_REACH = 4; // pixels

/** @param {number} nanoseconds */
function duration(nanoseconds) {
  return seconds(nanoseconds / 1e9);
}

/** @param {TimelineView} view @param {number} thread @param {number} at */
function threadAndTime(view, thread, at) {
  return `${threadName(thread)} at ${view.label(at, (view.span.to - view.span.from) / 1000)}`;
}

/** @param {Cell} cell */
function describeSummary({begin, end, key, other, waited}) {
  const waiting = () => other ? `in calls that wait, mostly ${shortName(nodes[other].func)}` : "with nothing running";
  return [
    `a summary of the calls in ${duration(end - begin)}`,
    ...key >= 0 && waited < 1 ? [`${percent(1 - waited, 1)} working, mostly in ${shortName(nodes[key].func)}`] : [],
    ...waited > 0 ? [`${percent(waited, 1)} ${waiting()}`] : [],
  ];
}

/** @param {Piece} piece */
function describePiece({node, begin, end, summary, isCut}) {
  if (summary || !node) return summary ? describeSummary(summary) : [];
  const length = node.timed ? ` for ${isCut ? "at least " : ""}${duration(end - begin)}` : ", which is not timed";
  const isAsleep = STATE_NAMES[nodeStates[node.index]] === "blocked";
  return [`in ${shortName(node.func)}${length}${isAsleep ? "; over all its calls, mostly asleep or in I/O" : ""}`];
}

/**
 * A wait, with the lock that it was for and what the other thread was doing.
 * @param {TimelineView} view @param {string} kind @param {{begin: number, end: number, node: number, by: number}} wait
 */
function describeWait(view, kind, {begin, end, node, by}) {
  const names = profile.locks.filter(lock => lock.nodes.includes(node)).map(lock => lock.name);
  const lock = !names.length ? "" : names.length > 3 ? ` (one of ${names.length})` : ` (${names.join(" or ")})`;
  const cell = by < 0 ? null : view.lanes[by].calls.at(kind === "lock" ? end - 1 : (begin + end) / 2);
  const call = cell && cell.waited < 0 && cell.key > 0 ? ` in ${shortName(nodes[cell.key].func)}` : "";
  const other = kind === "lock" && by >= 0 ? `, which held it last${call}` : call && `, which was${call} halfway through`;
  return `${STATES.get(kind) || "waiting"}${lock}: waited ${duration(end - begin)} for ${threadName(by)}${other}`;
}

/**
 * Who launched the command that began on a queue at that time, if the page has that.
 * @param {TimelineView} view @param {number} thread @param {number} begin
 */
function describeLaunch(view, thread, begin) {
  const launch = isQueue(thread) && view.data.messages.find(([, to, , started]) => to === thread && Math.abs(started - begin) <= 1);
  if (!launch) return [];
  const [from, , launched] = launch, cell = view.lanes[from].calls.at(launched + 1);
  const calls = cell && cell.waited < 0 && cell.key > 0 ? stackOf(nodes[cell.key]).slice(0, 2).map(call => shortName(call.func)) : [];
  return [`launched ${duration(Math.max(0, begin - launched))} before by ${threadName(from)}${calls.length ? " in " : ""}` +
    calls.join(" under ")];
}

/** @param {Sample} sample */
function describeSample({node}) {
  return `a sample in ${stackOf(node).slice(0, 4).map(call => shortName(call.func)).join(", under ")}`;
}

/**
 * What a thread was doing.
 * @param {TimelineView} view @param {number} thread @param {number} at
 * @param {number} depth of the row to speak of, or 0 for the innermost call
 */
function describeMoment(view, thread, at, depth) {
  const lane = view.lanes[thread], cell = lane.calls.at(at), wait = lane.waits.at(at), critical = view.critical.at(at);
  const lines = [threadAndTime(view, thread, at)];
  if (depth > lane.depth) {
    const sample = lane.sampleNear(at, SAMPLE_REACH * (view.span.to - view.span.from) / view.width);
    return [...lines, sample ? describeSample(sample) : "no sample of untimed code here"];
  }
  if (!cell || isBlank(cell)) return [...lines, view.data.has_gaps ? "not kept, or outside timed code" : "outside timed code"];
  const piece = depth || cell.waited < 0 ? lane.pieceAt(at, depth || nodes[cell.key].depth) : null;
  if (cell.waited < 0 && cell.key === 0) lines.push(isQueue(thread) ? "nothing running" : "outside timed code");
  else if (piece) lines.push(...describePiece(piece), ...piece.summary ? [] : describeLaunch(view, thread, piece.begin));
  else if (cell.waited >= 0) lines.push(...describeSummary(cell));
  if (wait && wait.waited < 0 && wait.key >= 0) {
    lines.push(describeWait(view, view.data.wait_kinds[wait.key], {...wait, node: cell.waited < 0 ? cell.key : -1, by: wait.other}));
  }
  if (critical && critical.key === thread && critical.waited < 0) lines.push("on the critical path");
  return lines;
}

/**
 * A place has its own exact times, even where the calls around it are summarised.
 * @param {TimelineView} view @param {Place} place
 */
function describePlace(view, place) {
  const {kind, thread, begin, end, samples} = place, lane = view.lanes[thread], name = shortName(nodes[place.node].func);
  const head = threadAndTime(view, thread, begin), wait = lane.waits.at((begin + end) / 2);
  if (kind === "step") {
    const slow = profile.steps && profile.steps.slow.find(step => placeAt(step.place) === place);
    const step = stepAt(view.data.from_s + (begin + end) / 2e9) || slow;
    return [head, `${step ? `step ${step.step}` : "the step, or the fewest around it that are known,"} took ${duration(end - begin)}`];
  }
  if (kind === "samples") {
    const sampled = state.blamed < 0 ? name : shortName(state.blamed);
    return [head, `${counted(samples, "sample")}${samples > 1 ? " in a row" : ""} in ${sampled}, whose calls are not timed here`];
  }
  if (kind === "call") {
    const isCut = lane.isUnknown(begin > 0 ? lane.calls.find(begin - 1) : -1) || lane.isUnknown(lane.calls.find(end));
    return [head, `in ${name} for ${isCut ? "at least " : ""}${duration(end - begin)}`, ...describeLaunch(view, thread, begin)];
  }
  const waitKind = wait && wait.waited < 0 && wait.key >= 0 ? view.data.wait_kinds[wait.key] : stateOf(nodes[place.node].func);
  return [head, `in ${name}`, describeWait(view, waitKind, place)];
}

/** @param {number} thread @param {Stand | undefined} stand */
function describeThread(thread, stand) {
  const last = !stand ? "" : `; last seen in ${shortName(stand.func)}${stand.awaited ? `, waiting for ${stand.awaited}` : ""}`;
  return `${threadName(thread)} on ${profile.threads[thread].host}${last}`;
}

/**
 * The message whose arrow begins or ends under the pointer.
 * @param {TimelineView} view @param {number} thread @param {number} x
 */
function describeMessage(view, thread, x) {
  const near = (/** @type {number} */ at) => Math.abs(view.xOf(at) - x) < 4;
  const message = state.arrows && view.data.messages.find(
    ([from, to, sent, received]) => (from === thread && near(sent)) || (to === thread && near(received)));
  if (!message) return [];
  if (isQueue(message[1])) return [`launch from ${threadName(message[0])} to ${threadName(message[1])}`];
  return [`message of ${bytes(message[4])} from ${threadName(message[0])} to ${threadName(message[1])}, tag ${message[5]}`];
}

/** @param {TimelineView} view @param {MouseEvent} event */
function describeValue(view, event) {
  const track = view.data.values[Math.floor(event.offsetY / SERIES_HEIGHT)];
  const point = track && track.points.filter(([at]) => view.xOf(at) <= event.offsetX + 2).pop();
  if (track && event.offsetX < GUTTER) return profile.series[track.series].name;
  if (!point) return "";
  const [at, thread, low, high] = point, {name, is_counter} = profile.series[track.series];
  const value = !is_counter ? "" : low === high ? `: ${quantity(low)}` : `: ${quantity(low)} to ${quantity(high)}`;
  return `${name}${value}\n${thread < 0 ? "a summary" : threadName(thread)} at ${view.label(at, 1e3)}`;
}

/**
 * What has been summarised or left out.
 * @param {TimelineView} view
 */
function timelineNote({data, lanes, rows}) {
  const notes = [], samples = lanes.reduce((sum, lane) => sum + lane.samples.length, 0);
  if (data.grain) {
    notes.push(`Summarised from ${counted(data.events, "event")}: calls shorter than ${duration(data.grain)} may be merged, ` +
      "and are then striped. There is more detail where findings and the first rows of tables lead.");
  }
  if (data.messages.length < data.all_messages) {
    const noun = profile.devices.length ? "arrow" : "message";
    notes.push(`The page has ${count(data.messages.length)} of ${counted(data.all_messages, noun)}.`);
  }
  if (samples < data.all_samples) notes.push(`It has ${count(samples)} of ${counted(data.all_samples, "sample")}.`);
  if (data.values.some(({points}) => points.some(point => point[1] < 0))) notes.push("Frequent counters and marks are summarised.");
  if (notes.length) notes.push("Export with --from and --to, or --rank, to see all of a part.");
  if (data.values.length < profile.series.length) {
    notes.push(`Of ${count(profile.series.length)} counters and marks, ${data.values.length} have a row here.`);
  }
  if (rows.length < lanes.length) {
    notes.push(`Not shown: ${counted(lanes.length - rows.length, "thread")} with no timed call and little work.`);
  }
  return notes.join(" ");
}

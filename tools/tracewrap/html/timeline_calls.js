// What an open thread shows below its strip. A solid box is always one real call. Calls that are
// too narrow to tell apart, or that the page has only as a summary, make one striped band.
"use strict";

/** In pixels. */
const NARROWEST_CALL = 3, WIDEST_GAP_IN_BAND = 2, WIDE_SUMMARY = 8;

/**
 * A band, or a lone call.
 * @typedef {{left: number, right: number, pieces: Piece[]}} Box
 */

/** @param {TimelineView} view @param {Lane} lane @param {number} depth */
function boxesAt(view, lane, depth) {
  /** @type {Box[]} */
  const boxes = [];
  let isInBand = false;
  lane.eachPiece(view.span, depth, piece => {
    if (piece.end <= view.span.from) return;
    const begin = view.xOf(piece.begin), end = view.xOf(piece.end), last = boxes[boxes.length - 1];
    const left = Math.max(GUTTER, begin), right = Math.min(GUTTER + view.width, end);
    const isSmall = Boolean(piece.summary) || end - begin < NARROWEST_CALL;
    if (isSmall && isInBand && left - last.right < WIDEST_GAP_IN_BAND) {
      last.right = right;
      last.pieces.push(piece);
    } else {
      boxes.push({left, right, pieces: [piece]});
    }
    isInBand = isSmall;
  });
  return boxes;
}

/** @param {Box} box */
function isBand({pieces}) {
  return pieces.length > 1 || Boolean(pieces[0].summary);
}

/**
 * The functions that a band is known to hold, the most time first.
 * @param {Piece[]} pieces
 */
function functionsOfBand(pieces) {
  /** @type {Map<number, number>} */
  const times = new Map();
  for (const {node, begin, end} of pieces) if (node) times.set(node.func, (times.get(node.func) || 0) + end - begin);
  return [...times].sort((a, b) => b[1] - a[1]).map(([func]) => func);
}

/** @param {TimelineView} view @param {Context} context @param {Box} band @param {number} top @param {CanvasPattern} pattern */
function drawBand(view, context, {left, right, pieces}, top, pattern) {
  const width = Math.max(1, right - left), names = functionsOfBand(pieces).slice(0, 3).map(shortName).join(", ");
  for (const fill of [themed("band"), pattern]) {
    context.fillStyle = fill;
    context.fillRect(left, top, width, CALL_HEIGHT - 1);
  }
  for (const {node, begin, end} of pieces) {
    const emphasis = node && emphasisOf(node.func), from = Math.max(left, view.xOf(begin));
    if (!emphasis) continue;
    context.fillStyle = themed(emphasis);
    context.fillRect(from, top + CALL_HEIGHT - 3, Math.max(1, Math.min(right, view.xOf(end)) - from), 2);
  }
  const what = pieces.some(piece => piece.summary) ? "summary" : pieces.every(({node}) => node && node.timed) ?
    counted(pieces.length, "call") : "calls";
  context.fillStyle = themed("ink");
  if (width > 50) fitText(context, names ? `${what}: ${names}` : what, left + 3, top + CALL_HEIGHT / 2, width - 6);
}

/**
 * A caller that is not timed is known only for as long as its timed callee runs, so it gets an outline.
 * @param {Context} context @param {Box} box @param {number} top
 */
function drawCall(context, {left, right, pieces}, top) {
  const node = /** @type {CallNode} */ (pieces[0].node), [fill, ink] = functionColours(node.func), width = right - left;
  context.fillStyle = context.strokeStyle = fill;
  context.lineWidth = 1;
  if (node.timed) context.fillRect(left, top, Math.max(1, width - 1), CALL_HEIGHT - 1);
  else context.strokeRect(left + 0.5, top + 0.5, Math.max(0, width - 2), CALL_HEIGHT - 2);
  context.fillStyle = node.timed ? ink : themed("dim");
  fitText(context, shortName(node.func), left + 3, top + CALL_HEIGHT / 2, width - 6);
}

/**
 * The function that a sample stands for: one with emphasis if its stack has any, or else the innermost.
 * @param {Sample} sample
 */
function functionOfSample({node}) {
  return (stackOf(node).find(call => !profile.functions[call.func].whole && emphasisOf(call.func)) || node).func;
}

/**
 * A tick for each, and a name under several in a row.
 * @param {TimelineView} view @param {Context} context @param {Lane} lane @param {number} top
 */
function drawSamples(view, context, lane, top) {
  const inView = lane.samples.filter(({at}) => at >= view.span.from && at <= view.span.to), funcs = inView.map(functionOfSample);
  let first = 0;
  inView.forEach(({at}, i) => {
    context.fillStyle = themed(emphasisOf(funcs[i]) || "dim");
    context.fillRect(Math.round(view.xOf(at)) - 1, top, 2, emphasisOf(funcs[i]) ? 6 : 4);
    if (funcs[i + 1] === funcs[i]) return;
    const left = view.xOf(inView[first].at), right = i + 1 < inView.length ? view.xOf(inView[i + 1].at) : GUTTER + view.width;
    context.fillStyle = themed("ink");
    fitText(context, shortName(funcs[i]), left, top + 12, right - left - 6);
    first = i + 1;
  });
}

/**
 * Samples are all that is known of a thread before its first timed call, and after its last.
 * @param {TimelineView} view @param {Context} context @param {Lane} lane
 */
function drawSamplesAsStrip(view, context, lane) {
  for (const {at, node} of lane.samples.filter(sample => sample.at >= view.span.from && sample.at <= view.span.to)) {
    const cell = lane.calls.at(at);
    if (cell && !isBlank(cell)) continue;
    context.fillStyle = themed(stackOf(node).map(call => stateOf(call.func)).find(doing => doing !== "work") || "work");
    context.fillRect(Math.round(view.xOf(at)), lane.top, 1, view.strip);
  }
}

/**
 * A strip gives a summary's states in proportion. Where that is wide enough to pass for one call, it is striped.
 * Returns whether there is a summary at all.
 * @param {TimelineView} view @param {Context} context @param {Lane} lane
 */
function stripeSummaries(view, context, lane) {
  let found = false;
  lane.calls.each(view.span, ({begin, end, waited}) => {
    if (waited < 0) return;
    const left = Math.max(GUTTER, view.xOf(begin)), width = Math.min(GUTTER + view.width, view.xOf(end)) - left;
    found = true;
    if (width >= WIDE_SUMMARY && view.strip >= THIN_STRIP) context.fillRect(left, lane.top, width, view.strip);
  });
  return found;
}

/**
 * Returns whether any summary is in view.
 * @param {TimelineView} view @param {Context} context @param {Lane[]} lanes
 */
function drawBelowStrips(view, context, lanes) {
  const pattern = stripes(context);
  context.fillStyle = pattern;
  const summarised = lanes.filter(lane => stripeSummaries(view, context, lane));
  for (const lane of lanes) {
    drawSamplesAsStrip(view, context, lane);
    for (let depth = 1; depth <= view.rowsShown(lane); depth++) {
      const top = view.topOfRow(lane, depth), y = top - view.scroller.scrollTop;
      if (y < -CALL_HEIGHT || y > LANES_HEIGHT) continue;
      if (depth > lane.depth) drawSamples(view, context, lane, top);
      for (const box of depth > lane.depth ? [] : boxesAt(view, lane, depth)) {
        if (isBand(box)) drawBand(view, context, box, top, pattern);
        else drawCall(context, box, top);
      }
    }
  }
  return summarised.length > 0;
}

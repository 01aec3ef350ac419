// One thread of the timeline: its calls and samples, and its states in each column of pixels.
"use strict";

const STATE_NAMES = [...STATES.keys()];
const IN_MPI = STATE_NAMES.indexOf("mpi");
/** An even mixture of work and waiting would be grey, so waiting gets the upper hand. */
const WORK_IN_MIXTURE = 0.4;
const nodeStates = nodes.map(
  ({func, mostlyAsleep}) => STATE_NAMES.indexOf(mostlyAsleep && stateOf(func) === "work" ? "blocked" : stateOf(func)));

/**
 * What a thread has at one depth for a while. It is one call, unless it has a `summary`.
 * @typedef {object} Piece
 * @property {?CallNode} node
 * @property {number} begin
 * @property {number} end
 * @property {?Cell} summary
 * @property {boolean} isCut  the call may have begun earlier, or ended later
 *
 * @typedef {{at: number, node: CallNode}} Sample
 */

/** @param {number} index of a node, or -1 @param {number} depth */
function callerAtDepth(index, depth) {
  let node = index < 0 ? null : nodes[index];
  while (node && node.depth > depth) node = node.parent;
  return node && node.depth === depth ? node : null;
}

/** @param {Cell} cell */
function isBlank(cell) {
  return cell.key < 0 && cell.other < 0;
}

class Lane {
  /** @param {Timeline} data @param {number} thread */
  constructor(data, thread) {
    const tracks = data.lanes[thread], whole = {from: 0, to: Infinity};
    this.data = data;
    this.thread = thread;
    this.calls = new Track(tracks.calls);
    this.waits = new Track(tracks.waits);
    /** @type {Sample[]} */
    this.samples = [];
    for (let i = 0, at = 0; i < tracks.samples.length; i += 2) {
      at += tracks.samples[i];
      this.samples.push({at, node: nodes[tracks.samples[i + 1]]});
    }
    this.stand = profile.ending.stands.find(stand => stand.thread === thread);
    this.open = false;
    this.top = 0;
    /** Of its calls. */
    this.depth = 0;
    /** @type {Set<string>} */
    this.states = new Set(this.stand && this.stand.awaited ? [stateOf(this.stand.func)] : []);
    this.eachState(whole, (_, state) => this.states.add(STATE_NAMES[state]));
    this.calls.each(whole, cell => {
      for (const node of [cell.key, cell.other]) this.depth = Math.max(this.depth, node < 0 ? 0 : nodes[node].depth);
      if (cell.waited >= 0) this.depth = Math.max(this.depth, cell.lasting + 1);
    });
    /** Below its strip: those of calls, and one of samples. */
    this.rows = this.depth + Number(this.samples.length > 0);
  }

  /**
   * Calls say what a thread does, but only waits say how much of a call to MPI was waiting.
   * @param {Span} span @param {(cell: Cell, state: number, share: number) => void} visit
   */
  eachState(span, visit) {
    const outside = STATE_NAMES.indexOf(isQueue(this.thread) ? "device_idle" : "work");
    this.calls.each(span, cell => {
      if (cell.key >= 0) visit(cell, cell.key ? nodeStates[cell.key] : outside, 1 - Math.max(0, cell.waited));
      if (cell.waited > 0) visit(cell, cell.other ? nodeStates[cell.other] : outside, cell.waited);
    });
    this.waits.each(span, cell => {
      const kind = this.data.wait_kinds[cell.waited < 0 ? cell.key : cell.other];
      if (kind !== "late_sender" && kind !== "late_receiver" && kind !== "collective") return;
      visit(cell, STATE_NAMES.indexOf(kind), Math.abs(cell.waited));
      visit(cell, IN_MPI, -Math.abs(cell.waited));
    });
  }

  /**
   * For each column, the share of it in each state.
   * @param {Span} span @param {Float32Array} shares is filled, column by column
   */
  measure(span, shares) {
    const columns = shares.length / STATES.size, scale = columns / (span.to - span.from);
    shares.fill(0);
    this.eachState(span, (cell, state, share) => {
      const left = Math.max(0, (cell.begin - span.from) * scale);
      const right = Math.min(columns, (cell.end - span.from) * scale);
      for (let x = Math.floor(left); x < right; x++) {
        shares[x * STATES.size + state] += share * (Math.min(right, x + 1) - Math.max(left, x));
      }
    });
  }

  /**
   * Whether the page lacks what came in that cell, which is next to a call.
   * @param {number} i
   */
  isUnknown(i) {
    const {has_gaps, is_part} = this.data;
    if (i < 0) return is_part || has_gaps;
    if (i >= this.calls.length) return is_part || has_gaps || Boolean(this.stand);
    return has_gaps && isBlank(this.calls.cell(i));
  }

  /**
   * The calls and summaries at one depth. The first may end before the span.
   * @param {Span} span @param {number} depth @param {(piece: Piece) => void} visit
   */
  eachPiece(span, depth, visit) {
    const {calls} = this;
    let i = calls.find(span.from);
    while (i > 0 && i < calls.length && calls.lasting(i) >= depth) i--;
    while (i < calls.length && calls.starts[i] <= span.to) {
      const first = i++, cell = calls.cell(first), {begin, lasting} = cell;
      const inWork = callerAtDepth(cell.key, depth), inWait = callerAtDepth(cell.other, depth);
      const node = cell.waited > 0.5 ? inWait || inWork : inWork || inWait;
      if (cell.waited >= 0 && lasting < depth) {
        if (node || (depth === lasting + 1 && !isBlank(cell))) visit({node, begin, end: cell.end, summary: cell, isCut: false});
        continue;
      }
      while (i < calls.length && calls.lasting(i) >= depth) i++;
      if (!node) continue;
      const endsInSummary = i < calls.length && calls.cell(i).waited >= 0;
      const isCut = lasting >= depth || endsInSummary || this.isUnknown(first - 1) || this.isUnknown(i);
      visit({node, begin, end: calls.starts[i], summary: null, isCut});
    }
  }

  /** @param {number} at @param {number} depth @returns {Piece | undefined} */
  pieceAt(at, depth) {
    let found;
    this.eachPiece({from: at, to: at}, depth, piece => {
      if (piece.begin <= at && at < piece.end) found = piece;
    });
    return found;
  }

  /** @param {number} at @param {number} reach how far from then it may be @returns {Sample | undefined} */
  sampleNear(at, reach) {
    return this.samples.filter(sample => Math.abs(sample.at - at) <= reach).sort((a, b) => Math.abs(a.at - at) - Math.abs(b.at - at))[0];
  }
}

/**
 * Paints a lane's states into rows of an image: stacked by share, or mixed if there is one row.
 * @param {Float32Array} shares @param {ImageData} image @param {number} top @param {number} rows
 */
function paintStates(shares, image, top, rows) {
  const colours = STATE_NAMES.map(themedRgb), states = STATES.size, {data, width} = image;
  for (let x = 0; x < width; x++) {
    let sum = 0, filled = 0, y = 0, red = 0, green = 0, blue = 0, weights = 0;
    for (let state = 0; state < states; state++) sum += Math.max(0, shares[x * states + state]);
    for (let state = 0; state < states; state++) {
      const share = shares[x * states + state] / sum, colour = colours[state];
      if (!(share > 0)) continue;
      const weight = state ? share : share * WORK_IN_MIXTURE;
      weights += weight;
      red += weight * colour[0];
      green += weight * colour[1];
      blue += weight * colour[2];
      for (filled += share; rows > 1 && y + 0.5 < filled * rows; y++) {
        setPixel(data, (top + y) * width + x, colour[0], colour[1], colour[2], sum);
      }
    }
    if (rows === 1) setPixel(data, top * width + x, red / weights, green / weights, blue / weights, sum);
  }
}

/** @param {Uint8ClampedArray} data @param {number} pixel @param {number} red
 * @param {number} green @param {number} blue @param {number} opacity */
function setPixel(data, pixel, red, green, blue, opacity) {
  data[4 * pixel] = red;
  data[4 * pixel + 1] = green;
  data[4 * pixel + 2] = blue;
  data[4 * pixel + 3] = 255 * opacity;
}

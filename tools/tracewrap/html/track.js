// One row of the timeline as data, and what it comes to in each column of pixels.
"use strict";

const STATE_NAMES = [...STATES.keys()];
const IN_MPI = STATE_NAMES.indexOf("mpi");
/** An even mixture of work and waiting would be grey, so waiting gets the upper hand. */
const WORK_IN_MIXTURE = 0.4;
const nodeStates = nodes.map(node => STATE_NAMES.indexOf(stateOf(node.func)));

/** @typedef {{from: number, to: number}} Span */

/**
 * `waited` is -1 in an exact cell, and else the share of its time that was waiting, from 0 to 1.
 * @typedef {{begin: number, end: number, key: number, other: number, waited: number}} Cell
 */

class Track {
  /** @param {number[]} cells */
  constructor(cells) {
    this.cells = cells;
    this.length = cells.length / 4;
    this.starts = new Float64Array(this.length + 1);
    for (let i = 0; i < this.length; i++) this.starts[i + 1] = this.starts[i] + cells[4 * i];
  }

  /**
   * The first cell that ends after `at`, or the length.
   * @param {number} at
   */
  find(at) {
    let low = 0, high = this.length;
    while (low < high) {
      const middle = (low + high) >> 1;
      if (this.starts[middle + 1] <= at) low = middle + 1;
      else high = middle;
    }
    return low;
  }

  /** @param {number} i @returns {Cell} */
  cell(i) {
    const {cells, starts} = this, share = cells[4 * i + 3];
    const waited = share < 0 ? -1 : share / 1000;
    return {begin: starts[i], end: starts[i + 1], key: cells[4 * i + 1], other: cells[4 * i + 2], waited};
  }

  /** @param {number} at */
  at(at) {
    const i = this.find(at);
    return i < this.length ? this.cell(i) : null;
  }

  /** @param {Span} span @param {(cell: Cell) => void} visit */
  each(span, visit) {
    for (let i = this.find(span.from); i < this.length && this.starts[i] < span.to; i++) visit(this.cell(i));
  }
}

/**
 * A track of calls with one node in each cell: a summary is shared out between its two.
 * @param {Track} calls
 */
function withOneNodeEach(calls) {
  const cells = [];
  for (let i = 0; i < calls.length; i++) {
    const {begin, end, key, other, waited} = calls.cell(i), waiting = Math.round((end - begin) * Math.max(0, waited));
    if (waited < 1) cells.push(end - begin - waiting, key, -1, Math.min(0, waited));
    if (waited > 0) cells.push(waiting, other, -1, 0);
  }
  return new Track(cells);
}

/** A thread's row. */
class Lane {
  /** @param {{calls: number[], waits: number[]}} tracks @param {number} thread @param {string[]} waitKinds */
  constructor(tracks, thread, waitKinds) {
    this.thread = thread;
    /** @type {?Track} */
    this.madeStacks = null;
    this.calls = new Track(tracks.calls);
    this.waits = new Track(tracks.waits);
    this.waitKinds = waitKinds;
    this.open = false;
    this.top = 0;
    this.depth = 0;
    /** @type {Set<string>} */
    this.states = new Set();
    this.eachState({from: 0, to: Infinity}, (_, state) => this.states.add(STATE_NAMES[state]));
    this.calls.each({from: 0, to: Infinity}, cell => {
      for (const node of [cell.key, cell.other]) this.depth = Math.max(this.depth, node < 0 ? 0 : nodes[node].depth);
    });
  }

  get stacks() {
    this.madeStacks = this.madeStacks || withOneNodeEach(this.calls);
    return this.madeStacks;
  }

  /**
   * Calls say what a thread does, but only waits say how much of a call to MPI was waiting.
   * @param {Span} span @param {(cell: Cell, state: number, share: number) => void} visit
   */
  eachState(span, visit) {
    this.calls.each(span, cell => {
      if (cell.key >= 0) visit(cell, nodeStates[cell.key], 1 - Math.max(0, cell.waited));
      if (cell.waited > 0) visit(cell, nodeStates[cell.other], cell.waited);
    });
    this.waits.each(span, cell => {
      const kind = this.waitKinds[cell.waited < 0 ? cell.key : cell.other];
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
   * The calls at one depth, with cells joined where a call goes on.
   * @param {Span} span @param {number} depth
   * @param {(node: CallNode, begin: number, end: number, exact: boolean) => void} visit
   */
  eachCall(span, depth, visit) {
    const {starts, length, cells} = this.stacks;
    /** @param {number} i */
    const nodeAt = i => {
      /** @type {?CallNode} */
      let node = i >= 0 && i < length && cells[4 * i + 1] >= 0 ? nodes[cells[4 * i + 1]] : null;
      while (node && node.depth > depth) node = node.parent;
      return node && node.depth === depth ? node : null;
    };
    let first = this.stacks.find(span.from);
    while (nodeAt(first) && nodeAt(first - 1) === nodeAt(first)) first--;
    for (let last = first; first < length && starts[first] <= span.to; first = last) {
      const node = nodeAt(first);
      let exact = true;
      do {
        const cell = last++;
        if (node && cells[4 * cell + 3] >= 0) exact = false;
      } while (node && nodeAt(last) === node);
      if (node) visit(node, starts[first], starts[last], exact);
    }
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

// One row of the timeline as data. track.h is the other side.
"use strict";

const CELL_SIZE = 5;

/** @typedef {{from: number, to: number}} Span */

/**
 * `waited` is -1 in an exact cell, and else the share of its time that was waiting, from 0 to 1.
 * Calls down to the depth `lasting` go on from the cell before, through all of this one.
 * @typedef {{begin: number, end: number, key: number, other: number, waited: number, lasting: number}} Cell
 */

class Track {
  /** @param {number[]} cells */
  constructor(cells) {
    this.cells = cells;
    this.length = cells.length / CELL_SIZE;
    this.starts = new Float64Array(this.length + 1);
    for (let i = 0; i < this.length; i++) this.starts[i + 1] = this.starts[i] + cells[CELL_SIZE * i];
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
    const {cells, starts} = this, first = CELL_SIZE * i, share = cells[first + 3];
    const waited = share < 0 ? -1 : share / 1000;
    return {begin: starts[i], end: starts[i + 1], key: cells[first + 1], other: cells[first + 2], waited, lasting: cells[first + 4]};
  }

  /** @param {number} i */
  lasting(i) {
    return this.cells[CELL_SIZE * i + 4];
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

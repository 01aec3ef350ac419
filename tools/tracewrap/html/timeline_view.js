// Where things are on the timeline, and drawing it.
"use strict";

const GUTTER = 120, STRIP = 20, THIN_STRIP = 8, LANE_GAP = 5, CALL_HEIGHT = 16, LANES_HEIGHT = 500;
/** Of the busiest thread's work. One with less, and with only samples to show, gets a row only when a place is on it. */
const LITTLE_WORK = 0.1;
/** An unfinished run has a column on the right, for where each thread was last seen. */
const STAND_WIDTH = profile.ending.stands.length ? 170 : 0;

class TimelineView {
  /** @param {Timeline} data */
  constructor(data) {
    this.data = data;
    this.lanes = data.lanes.map((_, thread) => new Lane(data, thread));
    this.critical = new Track(data.critical);
    const named = new Set(data.places.map(place => place && place.by));
    this.critical.each({from: 0, to: Infinity}, cell => named.add(cell.key));
    data.messages.forEach(([from, to]) => named.add(from).add(to));
    const little_s = LITTLE_WORK * Math.max(...profile.threads.map(({states}) => states.work));
    const busy = this.lanes.filter(({thread, calls, samples, stand}) =>
      calls.length || stand || named.has(thread) || (samples.length && profile.threads[thread].states.work >= little_s));
    /** The threads that always have a row. */
    this.busy = new Set(busy.length ? busy : this.lanes);
    this.rows = [...this.busy];
    this.scroller = byId("lanes");
    /** @type {Span} */
    this.span = {from: 0, to: data.length};
    /**
     * What a finding, a click or a key has picked.
     * @type {?{begin: number, end: number, thread: number}}
     */
    this.marked = null;
    /**
     * The ends of what is being dragged out on the ruler.
     * @type {?number[]}
     */
    this.selection = null;
    this.fitted = false;
    this.strip = STRIP;
    this.width = 1;
  }

  /** @param {number} at */
  xOf(at) {
    return GUTTER + (at - this.span.from) / (this.span.to - this.span.from) * this.width;
  }

  /** @param {number} x */
  timeOf(x) {
    return this.span.from + (x - GUTTER) / this.width * (this.span.to - this.span.from);
  }

  /**
   * The middle of a thread's strip.
   * @param {number} thread
   */
  yOf(thread) {
    return this.lanes[thread].top + this.strip / 2;
  }

  /** @param {number} at @param {number} step */
  label(at, step) {
    return moment(this.data.from_s + at / 1e9, step / 1e9);
  }

  /** @param {Lane} lane */
  rowsShown(lane) {
    return lane.open && !this.fitted ? lane.rows : 0;
  }

  /** @param {Lane} lane @param {number} depth from 1 */
  topOfRow(lane, depth) {
    return lane.top + this.strip + 1 + (depth - 1) * CALL_HEIGHT;
  }

  layOut() {
    let top = 0;
    this.strip = this.fitted ? Math.min(STRIP, LANES_HEIGHT / this.rows.length) : STRIP;
    for (const lane of this.rows) {
      lane.top = top;
      top += this.strip + this.rowsShown(lane) * CALL_HEIGHT + (this.fitted ? 0 : LANE_GAP);
    }
    byId("lanes-extent").style.height = `${Math.round(top)}px`;
    byId("lanes-canvas").style.height = `${Math.min(Math.round(top), LANES_HEIGHT)}px`;
    byId("series").style.height = `${this.data.values.length * SERIES_HEIGHT}px`;
    this.width = Math.max(1, this.scroller.clientWidth - GUTTER - STAND_WIDTH);
  }

  /** @param {number} y from the top of the first lane */
  rowAt(y) {
    const next = this.rows.findIndex(lane => lane.top > y);
    return Math.max(0, (next < 0 ? this.rows.length : next) - 1);
  }

  draw() {
    this.layOut();
    const context = freshContext(canvasById("lanes-canvas")), top = this.scroller.scrollTop;
    const lanes = this.rows.slice(this.rowAt(top), this.rowAt(top + LANES_HEIGHT) + 1);
    const {from, to} = this.span;
    context.translate(0, -top);
    this.drawNames(context, lanes);
    lanes.forEach(lane => this.drawStand(context, lane));
    context.beginPath();
    context.rect(GUTTER, top, this.width, LANES_HEIGHT);
    context.clip();
    this.drawStates(context, lanes);
    const hasSummaries = drawBelowStrips(this, context, lanes);
    const arrows = state.arrows ? drawMessages(this, context, lanes) : "";
    if (state.path) drawCritical(this, context);
    this.drawMark(context);
    this.drawRuler();
    drawSeries(this);
    byId("timeline-range").textContent =
      `${this.label(from, (to - from) / 100)} to ${this.label(to, (to - from) / 100)} (${seconds((to - from) / 1e9)})${arrows}` +
      (hasSummaries ? "; has summaries" : "") +
      (this.data.has_gaps ? "; blank stretches were not kept" : "") +
      (this.strip < THIN_STRIP ? "; thin rows mix their colours" : "");
  }

  /** @param {Context} context @param {Lane[]} lanes */
  drawNames(context, lanes) {
    const every = 2 ** Math.max(0, Math.ceil(Math.log2((this.strip < 14 ? 20 : 14) / this.strip)));
    for (const lane of lanes.filter((_, i) => i % every === 0)) {
      const {thread} = lane, sign = this.fitted ? "" : lane.open ? "▾ " : "▸ ";
      context.fillStyle = themed("chosen");
      if (thread === state.thread) context.fillRect(0, lane.top, GUTTER - 4, this.strip);
      context.fillStyle = themed("ink");
      fitText(context, sign + threadName(thread), 2, Math.max(7, this.yOf(thread)), GUTTER - 8);
      context.fillStyle = themed("dim");
      if (this.rowsShown(lane) > lane.depth) context.fillText("samples", 14, this.topOfRow(lane, lane.rows) + CALL_HEIGHT / 2);
    }
  }

  /** @param {Context} context @param {Lane[]} lanes */
  drawStates(context, lanes) {
    const thin = this.strip < THIN_STRIP, rows = thin ? 1 : STRIP;
    const columns = Math.ceil(this.width / (thin ? 3 : 1));
    const image = new ImageData(columns, rows * lanes.length), sheet = make("canvas", "");
    const shares = new Float32Array(columns * STATES.size);
    lanes.forEach((lane, i) => {
      lane.measure(this.span, shares);
      paintStates(shares, image, i * rows, rows);
    });
    sheet.width = image.width;
    sheet.height = image.height;
    contextOf(sheet).putImageData(image, 0, 0);
    context.imageSmoothingEnabled = this.strip < 1;
    context.imageSmoothingQuality = "medium";
    if (thin) {
      context.drawImage(sheet, GUTTER, lanes[0].top, this.width, this.strip * lanes.length);
      return;
    }
    lanes.forEach((lane, i) => context.drawImage(
      sheet, 0, i * rows, columns, rows, GUTTER, lane.top, this.width, this.strip - Number(this.fitted)));
  }

  /** @param {Context} context @param {Lane} lane */
  drawStand(context, {stand, top}) {
    if (!stand) return;
    const left = GUTTER + this.width + 8, [fill, ink] = functionColours(stand.awaited ? stand.func : -1);
    context.fillStyle = fill;
    context.fillRect(left, top, STAND_WIDTH - 8, this.strip);
    context.fillStyle = ink;
    if (this.strip < 14) return;
    fitText(context, shortName(stand.func), left + 4, top + this.strip / 2, STAND_WIDTH - 16);
  }

  /** @param {Context} context */
  drawMark(context) {
    if (!this.marked) return;
    const {begin, end, thread} = this.marked;
    if (end < this.span.from || begin > this.span.to) return;
    const left = Math.max(0, this.xOf(begin)), width = Math.max(2, Math.min(this.xOf(end), GUTTER + this.width + 4) - left);
    context.strokeStyle = context.fillStyle = themed("accent");
    context.globalAlpha = 0.13;
    context.fillRect(left, this.scroller.scrollTop, width, LANES_HEIGHT);
    context.globalAlpha = 1;
    context.lineWidth = 2;
    context.strokeRect(left, this.lanes[thread].top + 1, width, this.strip - 1);
  }

  drawRuler() {
    const context = freshContext(canvasById("ruler")), right = GUTTER + this.width;
    const {from_s} = this.data, {from, to} = this.span;
    const {ticks, step_s} = rulerTicks(from_s + from / 1e9, from_s + to / 1e9, this.width);
    context.fillStyle = themed("chosen");
    if (this.selection) context.fillRect(this.selection[0], 0, this.selection[1] - this.selection[0], 22);
    context.fillStyle = themed("dim");
    for (const at_s of ticks) {
      const x = this.xOf((at_s - from_s) * 1e9), text = moment(at_s, step_s);
      context.fillRect(x, 6, 1, 16);
      if (x + 4 + context.measureText(text).width < right) context.fillText(text, x + 4, 11);
    }
    if (STAND_WIDTH) context.fillText("last seen in", right + 12, 11);
  }
}

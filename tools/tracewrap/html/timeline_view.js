// What part of the timeline is in view, and drawing it.
"use strict";

const GUTTER = 120, STRIP = 20, THIN_STRIP = 8, LANE_GAP = 5, CALL_HEIGHT = 16, LANES_HEIGHT = 500;
const SERIES_HEIGHT = 44, MOST_ARROWS = 200, ARROW_SPACING = 36, MOST_STEPS = 24;

class TimelineView {
  /** @param {Timeline} data */
  constructor(data) {
    this.data = data;
    this.lanes = data.lanes.map((tracks, thread) => new Lane(tracks, thread, data.wait_kinds));
    this.critical = new Track(data.critical);
    const named = new Set(data.places.map(place => place && place.by));
    this.critical.each({from: 0, to: Infinity}, cell => named.add(cell.key));
    data.messages.forEach(([from, to]) => named.add(from).add(to));
    this.rows = this.lanes.filter(lane => lane.calls.length > 0 || named.has(lane.thread));
    if (!this.rows.length) this.rows = this.lanes;
    this.scroller = byId("lanes");
    /** @type {Span} */
    this.span = {from: 0, to: data.length};
    /**
     * What a finding or a key has picked.
     * @type {?{begin: number, end: number, thread: number}}
     */
    this.marked = null;
    /**
     * Being dragged out on the ruler.
     * @type {?Span}
     */
    this.selection = null;
    this.chosen = -1;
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
  depthShown(lane) {
    return lane.open && !this.fitted ? lane.depth : 0;
  }

  layOut() {
    let top = 0;
    this.strip = this.fitted ? Math.min(STRIP, LANES_HEIGHT / this.rows.length) : STRIP;
    for (const lane of this.rows) {
      lane.top = top;
      top += this.strip + this.depthShown(lane) * CALL_HEIGHT + (this.fitted ? 0 : LANE_GAP);
    }
    byId("lanes-extent").style.height = `${Math.round(top)}px`;
    byId("lanes-canvas").style.height = `${Math.min(Math.round(top), LANES_HEIGHT)}px`;
    byId("series").style.height = `${this.data.values.length * SERIES_HEIGHT}px`;
  }

  /** @param {number} y from the top of the first lane */
  rowAt(y) {
    const next = this.rows.findIndex(lane => lane.top > y);
    return Math.max(0, (next < 0 ? this.rows.length : next) - 1);
  }

  draw() {
    const context = freshContext(canvasById("lanes-canvas")), top = this.scroller.scrollTop;
    const lanes = this.rows.slice(this.rowAt(top), this.rowAt(top + LANES_HEIGHT) + 1);
    const {from, to} = this.span;
    this.width = Math.max(1, this.scroller.clientWidth - GUTTER);
    context.translate(0, -top);
    this.drawNames(context, lanes);
    context.beginPath();
    context.rect(GUTTER, top, this.width, LANES_HEIGHT);
    context.clip();
    this.drawStates(context, lanes);
    lanes.forEach(lane => this.drawCalls(context, lane));
    const arrows = inputById("show-messages").checked ? this.drawMessages(context, lanes) : "";
    if (inputById("show-critical").checked) this.drawCritical(context);
    this.drawMark(context);
    this.drawRuler();
    this.drawSeries();
    byId("timeline-range").textContent =
      `${this.label(from, (to - from) / 100)} to ${this.label(to, (to - from) / 100)} (${seconds((to - from) / 1e9)})${arrows}` +
      (this.data.has_gaps ? "; blank stretches were not kept" : "") +
      (this.strip < THIN_STRIP ? "; thin rows mix their colours" : "");
  }

  /** @param {CanvasRenderingContext2D} context @param {Lane[]} lanes */
  drawNames(context, lanes) {
    const every = 2 ** Math.max(0, Math.ceil(Math.log2((this.strip < 14 ? 20 : 14) / this.strip)));
    for (const lane of lanes.filter((_, i) => i % every === 0)) {
      const {thread} = lane, sign = this.fitted ? "" : lane.open ? "▾ " : "▸ ";
      context.fillStyle = themed("chosen");
      if (thread === this.chosen) context.fillRect(0, lane.top, GUTTER - 4, this.strip);
      context.fillStyle = themed("ink");
      fitText(context, sign + threadName(thread), 2, Math.max(7, this.yOf(thread)), GUTTER - 8);
    }
  }

  /** @param {CanvasRenderingContext2D} context @param {Lane[]} lanes */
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
    /** @type {CanvasRenderingContext2D} */ (sheet.getContext("2d")).putImageData(image, 0, 0);
    context.imageSmoothingEnabled = this.strip < 1;
    context.imageSmoothingQuality = "medium";
    if (thin) {
      context.drawImage(sheet, GUTTER, lanes[0].top, this.width, this.strip * lanes.length);
      return;
    }
    lanes.forEach((lane, i) => context.drawImage(
      sheet, 0, i * rows, columns, rows, GUTTER, lane.top, this.width, this.strip - Number(this.fitted)));
  }

  /** @param {CanvasRenderingContext2D} context @param {Lane} lane */
  drawCalls(context, lane) {
    for (let depth = 1; depth <= this.depthShown(lane); depth++) {
      const top = lane.top + this.strip + 1 + (depth - 1) * CALL_HEIGHT, y = top - this.scroller.scrollTop;
      let reached = GUTTER - 1;
      if (y < -CALL_HEIGHT || y > LANES_HEIGHT) continue;
      lane.eachCall(this.span, depth, (node, begin, end) => {
        const left = Math.max(GUTTER, this.xOf(begin)), right = Math.min(GUTTER + this.width, this.xOf(end));
        if (right < reached) return;
        reached = Math.max(right, left + 0.5);
        const [fill, ink] = functionColours(node.func);
        context.fillStyle = fill;
        context.fillRect(left, top, reached - left - (right - left > 4 ? 0.5 : 0), CALL_HEIGHT - 1);
        context.fillStyle = ink;
        fitText(context, functionName(node.func), left + 3, top + CALL_HEIGHT / 2, right - left - 6);
      });
    }
  }

  /**
   * Returns a remark, if there are too many to draw them all.
   * @param {CanvasRenderingContext2D} context @param {Lane[]} lanes
   */
  drawMessages(context, lanes) {
    const first = lanes[0].thread, last = lanes[lanes.length - 1].thread;
    const inView = this.data.messages.filter(([from, to, sent, received]) =>
      received >= this.span.from && sent <= this.span.to && Math.max(from, to) >= first && Math.min(from, to) <= last);
    const drawn = inView.length > MOST_ARROWS ? this.thinned(inView) : inView, head = Math.min(6, this.strip / 2);
    context.strokeStyle = context.fillStyle = themed("ink");
    context.globalAlpha = drawn === inView ? 0.7 : 0.3;
    context.lineWidth = 1;
    for (const [from, to, sent, received] of drawn) {
      const x0 = this.xOf(sent), y0 = this.yOf(from), x1 = this.xOf(received), y1 = this.yOf(to);
      const angle = Math.atan2(y1 - y0, x1 - x0);
      context.beginPath();
      context.moveTo(x0, y0);
      context.lineTo(x1, y1);
      context.stroke();
      context.beginPath();
      context.moveTo(x1, y1);
      for (const turn of [-0.45, 0.45]) context.lineTo(x1 - head * Math.cos(angle + turn), y1 - head * Math.sin(angle + turn));
      context.fill();
    }
    context.globalAlpha = 1;
    return drawn === inView ? "" : "; zoom in for all arrows";
  }

  /**
   * One from each stretch of the view, picked so as not to fall in with a period of the program.
   * @param {number[][]} messages
   */
  thinned(messages) {
    /** @type {Map<number, number[]>} */
    const picked = new Map();
    const luck = (/** @type {number[]} */ message) => message[2] * 0.618034 % 1;
    for (const message of messages) {
      const slot = Math.floor(Math.max(0, this.xOf(message[2])) / ARROW_SPACING), rival = picked.get(slot);
      if (!rival || luck(message) > luck(rival)) picked.set(slot, message);
    }
    return [...picked.values()];
  }

  /** @param {CanvasRenderingContext2D} context */
  drawCritical(context) {
    const steps = new Path2D(), lift = Math.max(0, this.strip / 2 - 1.5);
    let before = -1, changes = 0;
    context.fillStyle = context.strokeStyle = themed("ink");
    this.critical.each(this.span, cell => {
      if (cell.key >= 0) {
        const left = Math.max(0, this.xOf(cell.begin)), y = this.yOf(cell.key) - lift;
        const width = Math.min(GUTTER + this.width, this.xOf(cell.end)) - left;
        context.fillRect(left, y - 1.5, width, 3);
        if (before >= 0 && before !== cell.key) {
          changes++;
          steps.moveTo(left, this.yOf(before) - lift);
          steps.lineTo(left, y);
        }
      }
      before = cell.key;
    });
    context.setLineDash([2, 3]);
    if (changes <= MOST_STEPS) context.stroke(steps);
    context.setLineDash([]);
  }

  /** @param {CanvasRenderingContext2D} context */
  drawMark(context) {
    if (!this.marked) return;
    const {begin, end, thread} = this.marked;
    const left = Math.max(0, this.xOf(begin)), width = Math.max(2, Math.min(this.xOf(end), GUTTER + this.width + 4) - left);
    context.strokeStyle = context.fillStyle = themed("accent");
    context.globalAlpha = 0.13;
    context.fillRect(left, this.scroller.scrollTop, width, LANES_HEIGHT);
    context.globalAlpha = 1;
    context.lineWidth = 2;
    context.strokeRect(left, this.lanes[thread].top + 1, width, this.strip - 1);
  }

  drawRuler() {
    const context = freshContext(canvasById("ruler")), origin = this.data.from_s * 1e9;
    const least = (this.span.to - this.span.from) * 110 / Math.max(110, this.width);
    const power = 10 ** Math.floor(Math.log10(least));
    const step = power * ([1, 2, 5].find(factor => factor * power >= least) || 10);
    context.fillStyle = themed("chosen");
    if (this.selection) {
      context.fillRect(this.xOf(this.selection.from), 0, this.xOf(this.selection.to) - this.xOf(this.selection.from), 22);
    }
    context.fillStyle = themed("dim");
    for (let at = Math.ceil((origin + this.span.from) / step) * step - origin; at < this.span.to; at += step) {
      context.fillRect(this.xOf(at), 6, 1, 16);
      context.fillText(this.label(at, step), this.xOf(at) + 4, 11);
    }
  }

  drawSeries() {
    const context = freshContext(canvasById("series"));
    this.data.values.forEach(({series, points}, row) => {
      const {name, is_counter, min, max} = profile.series[series], top = row * SERIES_HEIGHT;
      context.fillStyle = themed("rule");
      context.fillRect(0, top, GUTTER + this.width, 1);
      context.fillStyle = themed("ink");
      fitText(context, name, 2, top + 14, GUTTER - 8);
      context.fillStyle = themed("dim");
      fitText(context, is_counter ? `${quantity(min)} to ${quantity(max)}` : "mark", 2, top + 30, GUTTER - 8);
      context.save();
      context.beginPath();
      context.rect(GUTTER, top, this.width, SERIES_HEIGHT);
      context.clip();
      context.fillStyle = themed("accent");
      if (is_counter) this.drawCounter(context, points, top);
      else points.forEach(([at]) => context.fillRect(this.xOf(at) - 1, top + 8, 2, SERIES_HEIGHT - 16));
      context.restore();
    });
  }

  /**
   * Each thread's value holds until its next. A summary has the range of all threads' values.
   * @param {CanvasRenderingContext2D} context @param {number[][]} points @param {number} top
   */
  drawCounter(context, points, top) {
    const least = Math.min(...points.map(point => point[2])), most = Math.max(...points.map(point => point[3]));
    const yOf = (/** @type {number} */ value) =>
      top + SERIES_HEIGHT - 6 - (value - least) / (most - least || 1) * (SERIES_HEIGHT - 12);
    /** @type {Map<number, number[]>} */
    const following = new Map();
    for (const point of points.slice().reverse()) {
      const [at, thread, low, high] = point, next = following.get(thread) || [this.data.length, thread, low];
      const left = Math.max(0, this.xOf(at)), right = Math.min(GUTTER + this.width + 1, this.xOf(next[0]));
      following.set(thread, point);
      if (right < left) continue;
      context.fillRect(left, yOf(high) - 0.75, Math.max(1, right - left), yOf(low) - yOf(high) + 1.5);
      context.fillRect(right - 0.5, yOf(low), 1, yOf(next[2]) - yOf(low));
    }
  }
}

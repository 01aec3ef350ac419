// Messages from rank to rank. Senders are rows and receivers columns.
"use strict";

const HEAT_MARGIN = 44, MOST_HEAT_ROWS = 96;

class HeatMap {
  constructor() {
    const {ranks, group, pairs} = profile.traffic;
    this.canvas = canvasById("heat");
    this.group = group * Math.ceil(ranks / group / MOST_HEAT_ROWS);
    this.rows = Math.ceil(ranks / this.group);
    this.count = new Float64Array(this.rows ** 2);
    this.bytes = new Float64Array(this.rows ** 2);
    for (const [from, to, messages, size] of pairs) {
      const cell = Math.floor(from / this.group) * this.rows + Math.floor(to / this.group);
      this.count[cell] += messages;
      this.bytes[cell] += size;
    }
    this.cursor = this.bytes.indexOf(Math.max(...this.bytes));
    const measure = inputById("traffic-measure");
    measure.addEventListener("change", () => change({measure: measure.value, at: "traffic"}));
    watch(["measure"], () => {
      measure.value = state.measure === "count" ? "count" : "bytes";
      this.draw();
    });
    withTip(this.canvas, event => this.cellAt(event) < 0 ? "" : this.describe(this.cellAt(event)));
    this.canvas.addEventListener("click", event => {
      if (this.cellAt(event) >= 0) this.cursor = this.cellAt(event);
      this.draw();
    });
    onKeys(this.canvas, {
      ArrowLeft: () => this.move(0, -1),
      ArrowRight: () => this.move(0, 1),
      ArrowUp: () => this.move(-1, 0),
      ArrowDown: () => this.move(1, 0),
    });
  }

  side() {
    return (this.canvas.clientWidth - HEAT_MARGIN - 2) / this.rows;
  }

  /** @param {MouseEvent} event */
  cellAt(event) {
    const [row, column] = [event.offsetY, event.offsetX].map(at => Math.floor((at - HEAT_MARGIN) / this.side()));
    return Math.min(row, column) < 0 || Math.max(row, column) >= this.rows ? -1 : row * this.rows + column;
  }

  /** @param {number} down @param {number} right */
  move(down, right) {
    const row = clamp(Math.floor(this.cursor / this.rows) + down, 0, this.rows - 1);
    this.cursor = row * this.rows + clamp(this.cursor % this.rows + right, 0, this.rows - 1);
    this.draw();
  }

  /** @param {number} cell */
  describe(cell) {
    const [from, to] = [Math.floor(cell / this.rows), cell % this.rows].map(row => {
      const first = row * this.group, last = Math.min(first + this.group, profile.traffic.ranks) - 1;
      return first === last ? `rank ${first}` : `ranks ${first}-${last}`;
    });
    return `From ${from} to ${to}: ${counted(this.count[cell], "message")}, ${bytes(this.bytes[cell])}`;
  }

  /** @param {Context} context */
  drawAxes(context) {
    const side = this.side(), middle = HEAT_MARGIN + side * this.rows / 2;
    context.fillStyle = themed("dim");
    context.textAlign = "center";
    for (let row = 0; row < this.rows; row += Math.ceil(36 / side)) {
      const at = HEAT_MARGIN + (row + 0.5) * side;
      context.fillText(String(row * this.group), at, HEAT_MARGIN - 9);
      context.fillText(String(row * this.group), HEAT_MARGIN - 15, at, 28);
    }
    context.fillText(this.group > 1 ? `to ranks, in groups of ${this.group}` : "to rank", middle, 16);
    context.rotate(-Math.PI / 2);
    context.fillText("from rank", -middle, 7);
  }

  draw() {
    const context = freshContext(this.canvas), side = this.side(), gap = side > 8 ? 1 : 0;
    const values = state.measure === "count" ? this.count : this.bytes;
    const most = Math.max(1, ...values);
    /** @param {number} cell @returns {[number, number, number, number]} */
    const square = cell => [
      HEAT_MARGIN + cell % this.rows * side, HEAT_MARGIN + Math.floor(cell / this.rows) * side, side - gap, side - gap];
    context.fillStyle = themed("page");
    context.fillRect(HEAT_MARGIN, HEAT_MARGIN, side * this.rows - gap, side * this.rows - gap);
    context.fillStyle = themed("accent");
    values.forEach((value, cell) => {
      if (!this.count[cell]) return;
      context.globalAlpha = 0.12 + 0.88 * value / most;
      context.fillRect(...square(cell));
    });
    context.globalAlpha = 1;
    context.strokeStyle = themed("ink");
    context.lineWidth = 1.5;
    context.strokeRect(...square(this.cursor));
    this.drawAxes(context);
    byId("heat-status").textContent =
      `${this.describe(this.cursor)}. Full colour is ${values === this.bytes ? bytes(most) : counted(most, "message")}.`;
  }
}

// The timeline's mouse and keys, and what it says in words.
"use strict";

const SHORTEST_SPAN = 100, FEW_LANES = 8;

class TimelinePanel {
  /** @param {Timeline} data */
  constructor(data) {
    const view = this.view = new TimelineView(data);
    const rows = view.rows.reduce((sum, lane) => sum + STRIP + LANE_GAP + lane.depth * CALL_HEIGHT, 0);
    this.pending = false;
    for (const lane of view.rows) lane.open = rows <= LANES_HEIGHT || view.rows.length === 1;
    this.fit(view.rows.length * (STRIP + LANE_GAP) > LANES_HEIGHT);
    this.explain();
    this.listenToTools();
    this.listenToMouse();
    this.listenToRuler();
    onKeys(view.scroller, {
      "+": () => this.zoom(0.5),
      "=": () => this.zoom(0.5),
      "-": () => this.zoom(2),
      "0": () => this.show(0, data.length),
      ArrowLeft: () => this.pan(-0.2),
      ArrowRight: () => this.pan(0.2),
      ArrowUp: () => this.chooseNext(-1),
      ArrowDown: () => this.chooseNext(1),
      Enter: () => this.toggle(Math.max(view.rows[0].thread, view.chosen)),
      "[": () => this.step(-1),
      "]": () => this.step(1),
    });
  }

  /** The legend, and what has been summarised. */
  explain() {
    const {data, lanes, rows} = this.view, notes = [];
    const states = STATE_NAMES.filter(state => lanes.some(lane => lane.states.has(state)));
    const path = data.critical.length ? [make("span", "", make("span", "swatch line"), "critical path")] : [];
    byId("timeline-legend").prepend(...states.map(state => swatch(state)), ...path);
    /** @param {string} id @param {boolean} useful */
    const offer = (id, useful) => { /** @type {HTMLElement} */ (byId(id).parentElement).hidden = !useful; };
    offer("show-critical", data.critical.length > 0);
    offer("show-messages", data.messages.length > 0);
    offer("fit-threads", rows.length > FEW_LANES);
    if (data.grain) {
      notes.push(`Summarised from ${counted(data.events, "event")}: calls shorter than ${seconds(data.grain / 1e9)} may be ` +
        "merged, and show the share that was waiting. There is more detail at each finding.");
    }
    if (data.messages.length < data.all_messages) {
      notes.push(`The page has ${count(data.messages.length)} of ${counted(data.all_messages, "message")}.`);
    }
    if (data.values.some(({points}) => points.some(point => point[1] < 0))) notes.push("Frequent counters and marks are summarised.");
    if (notes.length) notes.push("Export with --from and --to, or --rank, to see all of a part.");
    if (data.values.length < profile.series.length) {
      notes.push(`Of ${count(profile.series.length)} counters and marks, ${data.values.length} have a row here.`);
    }
    if (rows.length < lanes.length) notes.push(`Not shown: ${counted(lanes.length - rows.length, "thread")} with no timed call.`);
    byId("timeline-note").textContent = notes.join(" ");
  }

  /** Draws once, before the next frame. */
  refresh() {
    if (this.pending) return;
    this.pending = true;
    requestAnimationFrame(() => {
      this.pending = false;
      this.view.draw();
    });
  }

  // ---- Moving about ----

  /** @param {number} from @param {number} to */
  show(from, to) {
    const whole = this.view.data.length, length = Math.min(whole, Math.max(SHORTEST_SPAN, to - from));
    const start = clamp(from, 0, whole - length);
    this.view.span = {from: start, to: start + length};
    this.refresh();
  }

  /** @param {number} factor */
  zoom(factor, about = (this.view.span.from + this.view.span.to) / 2) {
    const {from, to} = this.view.span;
    this.show(about - (about - from) * factor, about + (to - about) * factor);
  }

  /** @param {number} share of the view */
  pan(share) {
    const {from, to} = this.view.span;
    this.show(from + share * (to - from), to + share * (to - from));
  }

  /** @param {boolean} fitted */
  fit(fitted) {
    this.view.fitted = inputById("fit-threads").checked = fitted;
    this.view.layOut();
    this.refresh();
  }

  /** @param {number} direction */
  chooseNext(direction) {
    const {rows, chosen} = this.view, row = rows.findIndex(lane => lane.thread === chosen);
    this.choose(rows[clamp(row + direction, 0, rows.length - 1)].thread);
  }

  /** @param {number} thread */
  choose(thread) {
    const {view} = this;
    view.chosen = thread;
    const below = view.lanes[thread].top - view.scroller.scrollTop;
    if (below < 0 || below > LANES_HEIGHT - 2 * STRIP) view.scroller.scrollTop += below - LANES_HEIGHT / 3;
    byId("timeline-status").textContent = `${threadName(thread)} on ${profile.threads[thread].host}`;
    this.refresh();
  }

  /** @param {number} thread */
  toggle(thread) {
    this.view.lanes[thread].open = this.view.fitted || !this.view.lanes[thread].open;
    this.fit(false);
    this.choose(thread);
  }

  /**
   * Marks the next or the previous stretch of the chosen thread.
   * @param {number} direction
   */
  step(direction) {
    const {view} = this, {marked, span} = view, thread = Math.max(view.rows[0].thread, view.chosen), {calls} = view.lanes[thread];
    const goesOn = marked && marked.thread === thread && marked.end >= span.from && marked.begin <= span.to;
    const cell = calls.at(!goesOn ? span.from : direction > 0 ? marked.end : marked.begin - 0.5);
    if (!cell) return;
    if (cell.begin >= span.to || cell.end <= span.from) this.pan(direction / 2);
    this.choose(thread);
    this.mark(thread, cell.begin, cell.end);
  }

  /** @param {number} thread @param {number} begin @param {number} end */
  mark(thread, begin, end, depth = 0) {
    this.view.marked = {thread, begin, end};
    byId("timeline-status").textContent = this.describe(thread, (begin + end) / 2, depth).join("; ");
    this.refresh();
  }

  /** @param {Place} place @param {number} work the function to blame */
  goTo(place, work) {
    const {view} = this, isWait = place.by >= 0;
    const culprit = isWait ? place.by : place.thread, cell = view.lanes[culprit].stacks.at((place.begin + place.end) / 2);
    /** @type {?CallNode} */
    let call = cell && nodes[cell.key];
    while (call && call.func !== work) call = call.parent;
    view.lanes[place.thread].open = view.lanes[culprit].open = true;
    this.fit(false);
    this.choose(culprit);
    this.show(place.from, place.to);
    this.mark(place.thread, place.begin, place.end, call && !isWait ? call.depth : 0);
    view.scroller.focus({preventScroll: true});
    byId("timeline").scrollIntoView({block: "nearest"});
  }

  // ---- Words ----

  /**
   * What a thread was doing.
   * @param {number} thread @param {number} at
   * @param {number} depth of the call to speak of, or 0 for the innermost
   */
  describe(thread, at, depth) {
    const {view} = this, lane = view.lanes[thread], cell = lane.calls.at(at), wait = lane.waits.at(at);
    const lines = [`${threadName(thread)} at ${view.label(at, (view.span.to - view.span.from) / 1000)}`];
    if (!cell || Math.max(cell.key, cell.other) < 0) return [...lines, "outside timed code"];
    if (cell.waited >= 0 && !depth) {
      lines.push(`a summary of ${seconds((cell.end - cell.begin) / 1e9)}`);
      if (cell.key >= 0) lines.push(`${percent(1 - cell.waited, 1)} working, mostly in ${functionName(nodes[cell.key].func)}`);
      if (cell.waited > 0) lines.push(`${percent(cell.waited, 1)} in calls that wait, mostly ${functionName(nodes[cell.other].func)}`);
    } else {
      lane.eachCall({from: at, to: at}, depth || nodes[cell.key].depth, (node, begin, end, exact) => {
        const timed = node.func < 0 || node.calls > 0;
        const length = !exact ? ", summarised" : timed ? ` for ${seconds((end - begin) / 1e9)}` : ", which is not timed";
        if (end > at) lines.push(`in ${functionName(node.func)}${length}`);
      });
    }
    if (wait && wait.waited < 0 && wait.key >= 0) {
      const kind = STATES.get(lane.waitKinds[wait.key]);
      lines.push(`${kind}: waited ${seconds((wait.end - wait.begin) / 1e9)} for ${threadName(wait.other)}`);
    }
    const critical = view.critical.at(at);
    if (critical && critical.key === thread && critical.waited < 0) lines.push("on the critical path");
    return lines;
  }

  /** @param {MouseEvent} event */
  pointedAt(event) {
    const {view} = this, y = event.offsetY + view.scroller.scrollTop, {thread} = view.rows[view.rowAt(y)];
    const depth = Math.ceil((y - view.lanes[thread].top - view.strip) / CALL_HEIGHT);
    return {thread, at: view.timeOf(event.offsetX), depth: clamp(depth, 0, view.depthShown(view.lanes[thread]))};
  }

  /**
   * The message whose arrow begins or ends under the pointer.
   * @param {number} thread @param {number} x
   */
  describeMessage(thread, x) {
    const near = (/** @type {number} */ at) => Math.abs(this.view.xOf(at) - x) < 4;
    const message = inputById("show-messages").checked && this.view.data.messages.find(
      ([from, to, sent, received]) => (from === thread && near(sent)) || (to === thread && near(received)));
    if (!message) return [];
    return [`message of ${bytes(message[4])} from ${threadName(message[0])} to ${threadName(message[1])}, tag ${message[5]}`];
  }

  /** @param {MouseEvent} event */
  describeValue(event) {
    const track = this.view.data.values[Math.floor(event.offsetY / SERIES_HEIGHT)];
    const point = track && track.points.filter(([at]) => this.view.xOf(at) <= event.offsetX + 2).pop();
    if (!point || event.offsetX < GUTTER) return "";
    const [at, thread, low, high] = point, {name, is_counter} = profile.series[track.series];
    const value = !is_counter ? "" : low === high ? `: ${quantity(low)}` : `: ${quantity(low)} to ${quantity(high)}`;
    return `${name}${value}\n${thread < 0 ? "a summary" : threadName(thread)} at ${this.view.label(at, 1e3)}`;
  }

  // ---- Listeners ----

  listenToTools() {
    byId("zoom-in").addEventListener("click", () => this.zoom(0.5));
    byId("zoom-out").addEventListener("click", () => this.zoom(2));
    byId("zoom-all").addEventListener("click", () => this.show(0, this.view.data.length));
    byId("timeline-tools").addEventListener("change", () => this.fit(inputById("fit-threads").checked));
    this.view.scroller.addEventListener("scroll", () => this.refresh());
    withTip(byId("series"), event => this.describeValue(event));
  }

  listenToMouse() {
    const canvas = byId("lanes-canvas"), {view} = this;
    let lastX = 0, dragged = 0;
    canvas.addEventListener("pointerdown", event => {
      canvas.setPointerCapture(event.pointerId);
      lastX = event.clientX;
      dragged = 0;
    });
    canvas.addEventListener("pointermove", event => {
      if (!canvas.hasPointerCapture(event.pointerId)) return;
      dragged += Math.abs(event.clientX - lastX);
      this.pan((lastX - event.clientX) / view.width);
      lastX = event.clientX;
    });
    canvas.addEventListener("click", event => {
      const {thread, at, depth} = this.pointedAt(event);
      if (dragged > 3) return;
      if (!depth) {
        this.toggle(thread);
        return;
      }
      view.lanes[thread].eachCall({from: at, to: at}, depth, (node, begin, end) => {
        view.chosen = thread;
        this.mark(thread, begin, end, depth);
        showFocus(node.func);
      });
    });
    canvas.addEventListener("wheel", event => {
      if (event.ctrlKey || event.metaKey) this.zoom(Math.exp(clamp(event.deltaY, -60, 60) / 150), view.timeOf(event.offsetX));
      else if (Math.abs(event.deltaX) > Math.abs(event.deltaY)) this.pan(event.deltaX / view.width);
      else return;
      event.preventDefault();
    }, {passive: false});
    withTip(canvas, event => {
      const {thread, at, depth} = this.pointedAt(event);
      if (event.offsetX < GUTTER) return `${threadName(thread)} on ${profile.threads[thread].host}`;
      return [...this.describe(thread, at, depth), ...this.describeMessage(thread, event.offsetX)].join("\n");
    });
  }

  listenToRuler() {
    const ruler = byId("ruler"), {view} = this;
    ruler.addEventListener("pointerdown", event => {
      ruler.setPointerCapture(event.pointerId);
      view.selection = {from: view.timeOf(event.offsetX), to: view.timeOf(event.offsetX)};
    });
    ruler.addEventListener("pointermove", event => {
      if (!view.selection) return;
      view.selection.to = view.timeOf(event.offsetX);
      view.drawRuler();
    });
    ruler.addEventListener("lostpointercapture", () => {
      const {from, to} = view.selection || view.span;
      view.selection = null;
      if (Math.abs(view.xOf(to) - view.xOf(from)) > 3) this.show(Math.min(from, to), Math.max(from, to));
      this.refresh();
    });
  }
}

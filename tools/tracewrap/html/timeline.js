// The timeline's mouse and keys, and how it follows the view.
"use strict";

const SHORTEST_SPAN = 100, FEW_LANES = 8;

function toggledThreads() {
  return new Set(state.toggled.split(".").filter(Boolean).map(Number));
}

class TimelinePanel {
  /** @param {Timeline} data */
  constructor(data) {
    const view = this.view = new TimelineView(data);
    const height = view.rows.reduce((sum, lane) => sum + STRIP + LANE_GAP + lane.rows * CALL_HEIGHT, 0);
    this.opensAll = height <= LANES_HEIGHT || view.rows.length === 1;
    this.pending = false;
    this.explain();
    this.listenToTools();
    this.listenToMouse();
    this.listenToKeys();
    watch(["from", "to"], () => this.followTime());
    watch(["place", "toggled", "fit"], () => this.followRows());
    watch(["place", "thread", "mark", "depth", "fit"], () => this.followChoice());
    watch(["path", "arrows", "search", "blamed"], () => this.refresh());
  }

  explain() {
    const {data, lanes, rows} = this.view;
    const states = STATE_NAMES.filter(doing => lanes.some(lane => lane.states.has(doing)));
    const sign = (/** @type {string} */ look, /** @type {string} */ text) => make("span", "", make("span", `swatch ${look}`), text);
    byId("timeline-legend").prepend(
      ...states.map(doing => swatch(doing)), sign("striped", "many short calls"),
      data.critical.length ? sign("line", "critical path") : "");
    offerCheckbox("show-critical", data.critical.length > 0);
    offerCheckbox("show-messages", data.messages.length > 0);
    if (profile.devices.length) byId("arrows-name").textContent = profile.run.ranks > 1 ? "Messages and launches" : "Launches";
    offerCheckbox("fit-threads", rows.length > FEW_LANES);
    byId("timeline-note").textContent = timelineNote(this.view);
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

  // ---- Following the view ----

  /** @param {number} from @param {number} to @returns {Span} */
  withinRun(from, to) {
    const whole = this.view.data.length, length = Math.min(whole, Math.max(SHORTEST_SPAN, to - from));
    const start = clamp(from, 0, whole - length);
    return {from: start, to: start + length};
  }

  followTime() {
    const {data} = this.view, [from, to] = [state.from, state.to].map(at_s => Math.round((at_s - data.from_s) * 1e9));
    this.view.span = state.to > state.from ? this.withinRun(from, to) : {from: 0, to: data.length};
    this.refresh();
  }

  followRows() {
    const {view} = this, toggled = toggledThreads(), place = placeAt(state.place);
    const inPlace = !place ? [] : [place.thread, place.by];
    view.rows = view.lanes.filter(lane => view.busy.has(lane) || inPlace.includes(lane.thread));
    for (const lane of view.rows) lane.open = (this.opensAll || inPlace.includes(lane.thread)) !== toggled.has(lane.thread);
    view.fitted = state.fit < 0 ? view.rows.length * (STRIP + LANE_GAP) > LANES_HEIGHT : state.fit > 0;
    inputById("fit-threads").checked = view.fitted;
    view.layOut();
    this.refresh();
  }

  followChoice() {
    const {view} = this, {thread, mark, depth} = state, lane = view.rows.find(each => each.thread === thread), place = placeAt(state.place);
    let words = lane ? [describeThread(thread, lane.stand)] : [];
    view.marked = null;
    if (lane && mark >= 0) {
      const {begin, end} = (depth > 0 ? lane.pieceAt(mark, depth) : lane.calls.at(mark)) || {begin: mark, end: mark};
      view.marked = {thread, begin, end};
      words = describeMoment(view, thread, mark, Math.max(0, depth));
    } else if (place) {
      view.marked = place;
      if (thread === threadToSee(place)) words = describePlace(view, place);
    }
    byId("timeline-status").textContent = words.join("; ");
    const below = lane ? lane.top - view.scroller.scrollTop : 0, height = lane ? STRIP + view.rowsShown(lane) * CALL_HEIGHT : 0;
    if (below < 0 || below + Math.min(height, LANES_HEIGHT / 2) > LANES_HEIGHT) view.scroller.scrollTop += below - LANES_HEIGHT / 3;
    this.refresh();
  }

  // ---- Moving about ----

  /** @param {number} from @param {number} to @returns {Partial<State>} */
  showing(from, to) {
    const {from_s, length} = this.view.data, span = this.withinRun(from, to);
    const time = span.to - span.from < length ? showingTime(from_s + span.from / 1e9, from_s + span.to / 1e9) : showingTime(0, 0);
    return {...time, at: "timeline"};
  }

  /** @param {number} factor */
  zoom(factor, about = (this.view.span.from + this.view.span.to) / 2) {
    const {from, to} = this.view.span;
    change(this.showing(about - (about - from) * factor, about + (to - about) * factor), "zoom");
  }

  /** @param {number} share of the view */
  pan(share) {
    const {from, to} = this.view.span;
    change(this.showing(from + share * (to - from), to + share * (to - from)), "pan");
  }

  chosenThread() {
    return Math.max(this.view.rows[0].thread, state.thread);
  }

  /** @param {number} direction */
  chooseNext(direction) {
    const {rows} = this.view, row = rows.findIndex(lane => lane.thread === state.thread);
    change({thread: rows[clamp(row + direction, 0, rows.length - 1)].thread, depth: 0, at: "timeline"}, "keys");
  }

  /** @param {number} thread */
  toggle(thread) {
    const toggled = toggledThreads(), staysOpen = this.view.fitted && this.view.lanes[thread].open;
    if (!staysOpen && !toggled.delete(thread)) toggled.add(thread);
    change({thread, mark: -1, toggled: [...toggled].join("."), fit: 0, at: "timeline"}, "toggle");
  }

  /**
   * Marks the next or the previous stretch of the chosen thread, from what is marked on any thread.
   * @param {number} direction
   */
  step(direction) {
    const {marked, span, lanes} = this.view, thread = this.chosenThread(), half = (span.to - span.from) / 2;
    let at = span.from;
    if (marked && marked.end >= span.from && marked.begin <= span.to) {
      at = direction < 0 ? marked.begin - 0.5 : marked.thread === thread ? marked.end : marked.begin;
    }
    const cell = at < 0 ? null : lanes[thread].calls.at(at);
    if (!cell) return;
    const isOutside = cell.begin >= span.to || cell.end <= span.from;
    change({...isOutside ? this.showing(at - half, at + half) : {}, thread, mark: cell.begin, depth: 0, at: "timeline"}, "keys");
  }

  /** @param {MouseEvent} event */
  pointedAt(event) {
    const {view} = this, y = event.offsetY + view.scroller.scrollTop, lane = view.rows[view.rowAt(y)];
    const depth = clamp(Math.ceil((y - lane.top - view.strip) / CALL_HEIGHT), 0, view.rowsShown(lane));
    const isBeside = event.offsetX < GUTTER || event.offsetX > GUTTER + view.width;
    return {lane, at: view.timeOf(event.offsetX), depth: isBeside ? 0 : depth, isBeside};
  }

  /** @param {MouseEvent} event */
  pick(event) {
    const {view} = this, {lane, at, depth} = this.pointedAt(event);
    const sample = depth > lane.depth ? lane.sampleNear(at, view.timeOf(event.offsetX + SAMPLE_REACH) - at) : undefined;
    const piece = depth && lane.pieceAt(at, depth), node = sample ? sample.node : piece && !piece.summary && piece.node;
    const mark = sample ? sample.at : Math.floor(at);
    if (!depth) this.toggle(lane.thread);
    else if (sample || piece) change({thread: lane.thread, mark, depth, ...choosing(node ? node.func : -1), at: "timeline"});
  }

  // ---- Listeners ----

  listenToKeys() {
    onKeys(this.view.scroller, {
      "+": () => this.zoom(0.5),
      "=": () => this.zoom(0.5),
      "-": () => this.zoom(2),
      "0": () => change(showingTime(0, 0)),
      ArrowLeft: () => this.pan(-0.2),
      ArrowRight: () => this.pan(0.2),
      ArrowUp: () => this.chooseNext(-1),
      ArrowDown: () => this.chooseNext(1),
      Enter: () => this.toggle(this.chosenThread()),
      "[": () => this.step(-1),
      "]": () => this.step(1),
    });
  }

  listenToTools() {
    const {view} = this, fit = inputById("fit-threads");
    byId("zoom-in").addEventListener("click", () => this.zoom(0.5));
    byId("zoom-out").addEventListener("click", () => this.zoom(2));
    byId("zoom-all").addEventListener("click", () => change(showingTime(0, 0)));
    bindCheckbox("show-critical", "path");
    bindCheckbox("show-messages", "arrows");
    fit.addEventListener("change", () => change({fit: Number(fit.checked)}));
    view.scroller.addEventListener("scroll", () => this.refresh());
    withTip(byId("series"), event => describeValue(view, event));
    onStretch(byId("ruler"), ends => {
      view.selection = ends;
      view.drawRuler();
    }, (left, right) => {
      if (right - left > 3) change(this.showing(view.timeOf(left), view.timeOf(right)));
    });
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
      if (!canvas.hasPointerCapture(event.pointerId) || event.clientX === lastX) return;
      dragged += Math.abs(event.clientX - lastX);
      this.pan((lastX - event.clientX) / view.width);
      lastX = event.clientX;
    });
    canvas.addEventListener("click", event => {
      if (dragged <= 3) this.pick(event);
    });
    canvas.addEventListener("wheel", event => {
      if (event.ctrlKey || event.metaKey) this.zoom(Math.exp(clamp(event.deltaY, -60, 60) / 150), view.timeOf(event.offsetX));
      else if (Math.abs(event.deltaX) > Math.abs(event.deltaY)) this.pan(event.deltaX / view.width);
      else return;
      event.preventDefault();
    }, {passive: false});
    withTip(canvas, event => {
      const {lane, at, depth, isBeside} = this.pointedAt(event);
      if (isBeside) return describeThread(lane.thread, lane.stand);
      return [...describeMoment(view, lane.thread, at, depth), ...describeMessage(view, lane.thread, event.offsetX)].join("\n");
    });
  }
}

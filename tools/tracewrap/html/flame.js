// The flame graph. Each frame is a button, and only those wide enough to see are made.
"use strict";

const FRAME_HEIGHT = 20, MOST_FRAMES = 2500, NARROWEST_FRAME = 0.002;

/**
 * A frame has only some of its function's time, so this gives the table's numbers too.
 * @param {Frame} frame
 */
function describeFrame(frame) {
  const {func, shape} = frame;
  if (func < 0) return [`all: ${seconds(frame.time_s)}, ${shape.idle ? "with" : "without"} idle waits`];
  const here = shape.idle ? markedTime(frame.time_s, frame.isEstimated) : timeAndShare(func, frame.time_s, frame.isEstimated);
  const paths = nodes.filter(node => node.func === func).length;
  const calls = frame.parts.reduce((sum, part) => sum + part.node.calls, 0);
  const origin = shortName(frame.parts.length ? frame.parts[0].origin.func : func);
  let meaning = `On this path: total ${here}${calls ? `, calls ${markedCalls(profile.functions[func], calls)}` : ""}`;
  if (!frame.parent) meaning = `Total ${here}`;
  else if (shape.upward && shape.of >= 0) meaning = `${here} of the total time of ${origin} is under these callers`;
  else if (shape.upward) meaning = frame.depth > 1 ? `${here} of the self time of ${origin} is under these callers` : `Self ${here}`;
  return [
    `${shortName(func)} ${baseName(profile.functions[func].where)}`.trim(),
    meaning,
    `${paths > 1 ? `On all its ${count(paths)} paths` : "In the table"}: ${describeTimes(func)}`,
  ];
}

class FlameGraph {
  constructor() {
    this.element = byId("frames");
    this.root = this.cursor = frameTree(state);
    /** @type {Map<Frame, HTMLElement>} */
    this.buttons = new Map();
    /** @type {WeakMap<EventTarget, Frame>} */
    this.frames = new WeakMap();
    this.listen();
    watch(["upward", "of", "idle", "zoom", "search", "blamed", "func"], () => this.draw());
  }

  listen() {
    const direction = inputById("flame-direction");
    const frameOf = (/** @type {Event} */ {target}) => target && this.frames.get(target);
    bindCheckbox("flame-idle", "idle");
    offerCheckbox("flame-idle", idleTimes[0] > 0);
    direction.addEventListener("change", () => change({upward: direction.value === "up", zoom: "", at: "flame"}));
    watch(["upward"], () => { direction.value = state.upward ? "up" : "down"; });
    byId("flame-all").addEventListener("click", () => change({of: -1, zoom: "", at: "flame"}));
    withTip(this.element, event => {
      const frame = frameOf(event);
      return frame ? describeFrame(frame).join("\n") : "";
    });
    this.element.addEventListener("focusin", event => this.setCursor(frameOf(event) || this.cursor));
    onKeys(this.element, {
      ArrowUp: () => this.move(this.cursor.parent),
      ArrowDown: () => this.move(this.cursor.children.find(child => this.buttons.has(child))),
      ArrowLeft: () => this.move(this.beside(-1)),
      ArrowRight: () => this.move(this.beside(1)),
      Escape: () => change({of: state.zoom ? state.of : -1, zoom: ""}),
    });
  }

  /** @param {number} step */
  beside(step) {
    const row = [...this.buttons.keys()].filter(frame => frame.depth === this.cursor.depth);
    return row[row.indexOf(this.cursor) + step];
  }

  /** @param {Frame | null | undefined} frame */
  move(frame) {
    const next = frame && this.buttons.get(frame);
    if (next) next.focus();
  }

  /**
   * The one frame that Tab stops at, and that the status line describes.
   * @param {Frame} frame
   */
  setCursor(frame) {
    for (const each of [this.cursor, frame]) {
      const element = this.buttons.get(each);
      if (!element) continue;
      element.tabIndex = each === frame ? 0 : -1;
      element.classList.toggle("entry", each === frame);
    }
    this.cursor = frame;
    byId("flame-status").textContent = describeFrame(frame).join(". ");
  }

  /** @param {Frame} frame @param {number} left @param {number} width both from 0 to 1 */
  addButton(frame, left, width) {
    const {func} = frame, name = func < 0 ? "all" : shortName(func), [background, color] = functionColours(func);
    const element = button("frame", () => change({zoom: frame.path, ...choosing(func), at: "flame"}),
      width > 0.015 ? `${name}  ${markedTime(frame.time_s, frame.isEstimated)}` : "");
    element.tabIndex = -1;
    element.setAttribute("aria-label", name);
    element.classList.toggle("above", frame.depth < this.root.depth);
    element.classList.toggle("match", isMatch(func));
    element.classList.toggle("chosen", func >= 0 && func === state.func);
    Object.assign(element.style, {left: `${100 * left}%`, width: `${100 * width}%`, top: `${frame.depth * FRAME_HEIGHT}px`});
    element.style.setProperty("--fill", background);
    element.style.setProperty("--text", color);
    this.buttons.set(frame, element);
    this.frames.set(element, frame);
  }

  /** The frames from the root on, row by row, with their left edges. Narrow ones go first if there are too many. */
  layOut() {
    const whole_s = this.root.time_s;
    for (let least_s = whole_s * NARROWEST_FRAME; ; least_s *= 2) {
      const placed = [{frame: this.root, left: 0}];
      for (const {frame, left} of placed) {
        let next = left;
        for (const child of frame.children.filter(each => each.time_s > least_s)) {
          placed.push({frame: child, left: next});
          next += child.time_s / whole_s;
        }
      }
      if (placed.length <= MOST_FRAMES || !least_s) return placed;
    }
  }

  draw() {
    const hadFocus = this.element.contains(document.activeElement), before = this.root;
    const root = this.root = frameTree(state).along(state.zoom), placed = this.layOut();
    this.buttons.clear();
    for (let frame = root.parent; frame; frame = frame.parent) this.addButton(frame, 0, 1);
    for (const {frame, left} of placed) this.addButton(frame, left, frame === root ? 1 : frame.time_s / root.time_s);
    this.element.style.height = `${(placed[placed.length - 1].frame.depth + 1) * FRAME_HEIGHT}px`;
    this.element.classList.toggle("searching", [...this.buttons.keys()].some(frame => isMatch(frame.func)));
    this.element.replaceChildren(...this.buttons.values());
    byId("flame-of").textContent = state.of < 0 ? "" : `${state.upward ? "callers" : "callees"} of ${shortName(state.of)}, on all paths`;
    if (!hadFocus) this.cursor = this.largestOfInterest(placed.map(({frame}) => frame));
    else if (root !== before || !this.buttons.has(this.cursor)) this.cursor = root;
    this.showCursor(hadFocus);
  }

  /**
   * The frame to start from: that of the chosen function, or under a search that of a match.
   * @param {Frame[]} frames
   */
  largestOfInterest(frames) {
    const matches = frames.filter(frame => isMatch(frame.func)).sort((a, b) => b.time_s - a.time_s);
    const chosen = (matches.length ? matches : frames).filter(frame => frame.func === state.func).sort((a, b) => b.time_s - a.time_s);
    return chosen[0] || matches[0] || this.root;
  }

  /** @param {boolean} takesFocus */
  showCursor(takesFocus) {
    const element = /** @type {HTMLElement} */ (this.buttons.get(this.cursor)), box = byId("flame-scroll");
    const top = this.cursor.depth * FRAME_HEIGHT;
    this.setCursor(this.cursor);
    if (top < box.scrollTop || top + FRAME_HEIGHT > box.scrollTop + box.clientHeight) box.scrollTop = top - box.clientHeight / 2;
    if (takesFocus) element.focus({preventScroll: true});
  }
}

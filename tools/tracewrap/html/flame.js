// The flame graph. Each frame is a button, and only those wide enough to see are made.
"use strict";

const FRAME_HEIGHT = 20, MOST_FRAMES = 2500, NARROWEST_FRAME = 0.002;

class FlameGraph {
  constructor() {
    this.element = byId("frames");
    this.root = nodes[0];
    this.cursor = nodes[0];
    /** @type {Map<CallNode, HTMLElement>} */
    this.frames = new Map();
    byId("flame-all").addEventListener("click", () => this.zoom(nodes[0]));
    withTip(this.element, ({target}) => target instanceof HTMLButtonElement ? this.describe(nodes[Number(target.value)]) : "");
    onKeys(this.element, {
      ArrowUp: () => this.move(this.cursor.parent),
      ArrowDown: () => this.move(this.cursor.children.find(child => this.frames.has(child))),
      ArrowLeft: () => this.move(this.beside(-1)),
      ArrowRight: () => this.move(this.beside(1)),
      Escape: () => this.zoom(nodes[0]),
    });
  }

  /** @param {CallNode} node */
  describe(node) {
    if (node.func < 0) return `all\n${seconds(node.total_s)}`;
    const func = profile.functions[node.func];
    return `${func.name}\n${markedTime(func, node.total_s)} (${percent(node.total_s, nodes[0].total_s)} of all), ` +
      `${markedTime(func, node.self_s)} self, calls: ${markedCalls(func, node.calls)}\n${func.where}`;
  }

  /** @param {number} step */
  beside(step) {
    const row = [...this.frames.keys()].filter(node => node.depth === this.cursor.depth);
    return row[row.indexOf(this.cursor) + step];
  }

  /** @param {CallNode | null | undefined} node */
  move(node) {
    const frame = node && this.frames.get(node), before = this.frames.get(this.cursor);
    if (!node || !frame) return;
    if (before) before.tabIndex = -1;
    this.cursor = node;
    frame.tabIndex = 0;
    frame.focus();
  }

  /** @param {CallNode} node */
  zoom(node) {
    this.root = this.cursor = node;
    this.draw();
    this.move(node);
    showFocus(node.func);
  }

  /** Time under nested matches counts once. */
  showMatches() {
    const {matches} = emphasis, within = new Uint8Array(nodes.length);
    let matched_s = 0;
    for (const node of nodes) {
      const inside = Boolean(node.parent && within[node.parent.index]);
      within[node.index] = Number(inside || Boolean(matches && matches.has(node.func)));
      if (within[node.index] && !inside) matched_s += node.total_s;
    }
    byId("flame-matched").textContent = !matches ? "" :
      `${counted(matches.size, "function")} found: ${seconds(matched_s)}, ${percent(matched_s, nodes[0].total_s)} of all`;
    this.draw();
  }

  /** @param {CallNode} node @param {number} left @param {number} width both from 0 to 1 */
  addFrame(node, left, width) {
    const name = node.func < 0 ? "all" : functionName(node.func), [background, color] = functionColours(node.func);
    const frame = button("frame", () => this.zoom(node), width > 0.015 ? `${name}  ${seconds(node.total_s)}` : "");
    frame.value = String(node.index);
    frame.tabIndex = node === this.cursor ? 0 : -1;
    frame.setAttribute("aria-label", name);
    frame.classList.toggle("above", node.depth < this.root.depth);
    frame.classList.toggle("match", Boolean(emphasis.matches && emphasis.matches.has(node.func)));
    Object.assign(frame.style, {
      left: `${100 * left}%`,
      width: `${100 * width}%`,
      top: `${node.depth * FRAME_HEIGHT}px`,
      background,
      color,
    });
    this.frames.set(node, frame);
  }

  /** The least time that gets a frame. The nodes are in order of time. */
  threshold() {
    const under = new Set([this.root]);
    for (const node of nodes) {
      if (node.parent && under.has(node.parent)) under.add(node);
      if (under.size > MOST_FRAMES) return Math.max(node.total_s, this.root.total_s * NARROWEST_FRAME);
    }
    return this.root.total_s * NARROWEST_FRAME;
  }

  draw() {
    const least_s = this.threshold(), whole_s = this.root.total_s;
    const queue = [{node: this.root, left: 0}];
    this.frames.clear();
    for (let node = this.root.parent; node; node = node.parent) this.addFrame(node, 0, 1);
    for (const {node, left} of queue) {
      let next = left;
      this.addFrame(node, left, node === this.root ? 1 : node.total_s / whole_s);
      for (const child of node.children.filter(each => each.total_s > least_s)) {
        queue.push({node: child, left: next});
        next += child.total_s / whole_s;
      }
    }
    this.element.style.height = `${(queue[queue.length - 1].node.depth + 1) * FRAME_HEIGHT}px`;
    this.element.classList.toggle("searching", Boolean(emphasis.matches));
    this.element.replaceChildren(...this.frames.values());
  }
}

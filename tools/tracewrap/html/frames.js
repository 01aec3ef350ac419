// The tree that the flame graph draws: from callers to callees or the reverse, and for the whole
// run or from one function on all its paths. Frames are made as they are asked for.
"use strict";

/** A search of the tree looks at no more frames than this. */
const MOST_FRAMES_SEARCHED = 50000;

/** For each node, the time at or under it that shares do not count. */
const idleTimes = new Float64Array(nodes.length);
for (const node of nodes.slice().reverse()) {
  if (isIdle(node.func)) idleTimes[node.index] += node.self_s;
  if (node.parent) idleTimes[node.parent.index] += idleTimes[node.index];
}

/**
 * @typedef {Pick<State, "upward" | "of" | "idle">} Shape
 *
 * @typedef {object} Part  some of a frame's time
 * @property {CallNode} node  the frame's function, on one path
 * @property {CallNode} origin  whose time it is: going upward, the callee that the part began with
 * @property {number} time_s
 */

class Frame {
  /** @param {Shape} shape @param {?Frame} parent @param {number} func @param {Part[]} parts */
  constructor(shape, parent, func, parts) {
    this.shape = shape;
    this.parent = parent;
    this.func = func;
    this.parts = parts;
    /** @type {number} */
    this.depth = parent ? parent.depth + 1 : 0;
    this.time_s = parts.reduce((sum, part) => sum + part.time_s, 0);
    /** @type {?Frame[]} */
    this.madeChildren = null;
  }

  /** @param {Part} part @returns {Part[]} */
  partsAfter(part) {
    const {upward, idle} = this.shape, {node} = part;
    if (!upward) return node.children.map(child => wholePart(child, idle));
    if (this.func < 0) return [part];
    return node.parent && node.parent.parent ? [{...part, node: node.parent}] : [];
  }

  /**
   * The largest first.
   * @returns {Frame[]}
   */
  get children() {
    if (this.madeChildren) return this.madeChildren;
    /** @type {Map<number, Part[]>} */
    const groups = new Map();
    for (const part of this.parts.flatMap(each => this.partsAfter(each)).filter(each => each.time_s > 1e-12)) {
      const group = groups.get(part.node.func) || [];
      group.push(part);
      groups.set(part.node.func, group);
    }
    this.madeChildren = [...groups].map(([func, parts]) => new Frame(this.shape, this, func, parts)).sort((a, b) => b.time_s - a.time_s);
    return this.madeChildren;
  }

  /**
   * The functions that lead to it, as the view keeps them.
   * @returns {string}
   */
  get path() {
    return !this.parent ? "" : this.parent.parent ? `${this.parent.path}.${this.func}` : String(this.func);
  }

  /** Whether samples have a part in its time. */
  get isEstimated() {
    const {upward, of} = this.shape;
    return this.func >= 0 && this.parts.some(({origin}) => {
      const func = profile.functions[origin.func];
      return upward && of < 0 ? func.self_estimated : func.total_estimated;
    });
  }

  /**
   * As far along a path as there are frames.
   * @param {string} path
   */
  along(path) {
    /** @type {Frame} */
    let frame = this;
    for (const func of path ? path.split(".") : []) {
      const child = frame.children.find(each => each.func === Number(func));
      if (!child) break;
      frame = child;
    }
    return frame;
  }

  /**
   * The largest frame of a wanted function, here or further on.
   * @param {(func: number) => boolean} isWanted
   */
  largest(isWanted) {
    /** @type {Frame[]} */
    const queue = [this];
    /** @type {?Frame} */
    let best = null;
    for (let i = 0; i < queue.length && i < MOST_FRAMES_SEARCHED; i++) {
      const frame = queue[i];
      if (best && frame.time_s <= best.time_s) continue;
      if (frame.func >= 0 && isWanted(frame.func)) best = frame;
      else for (const child of frame.children) queue.push(child);
    }
    return best;
  }
}

/** @param {CallNode} node @param {boolean} idle whether that counts @returns {Part} */
function wholePart(node, idle) {
  return {node, origin: node, time_s: node.total_s - (idle ? 0 : idleTimes[node.index])};
}

/**
 * Those that are not inside another call of a wanted function, so that no time counts twice.
 * @param {(func: number) => boolean} isWanted
 */
function outermostNodes(isWanted) {
  const within = new Uint8Array(nodes.length);
  return nodes.filter(node => {
    const inside = Boolean(node.parent && within[node.parent.index]), wanted = node.func >= 0 && isWanted(node.func);
    within[node.index] = Number(inside || wanted);
    return wanted && !inside;
  });
}

/** @type {Map<string, Frame>} */
const frameTrees = new Map();

/** @param {Shape} shape */
function frameTree({upward, of, idle}) {
  const shape = {upward, of, idle}, key = JSON.stringify(shape);
  const ownParts = () => nodes.filter(node => node.parent && (idle || !isIdle(node.func))).map(
    node => ({node, origin: node, time_s: node.self_s}));
  const tree = frameTrees.get(key) || new Frame(shape, null, of,
    of >= 0 ? outermostNodes(func => func === of).map(node => wholePart(node, idle)) : upward ? ownParts() : [wholePart(nodes[0], idle)]);
  frameTrees.set(key, tree);
  return tree;
}

/** Of the graph's width: a narrower frame is hard to notice. */
const NOTICEABLE_FRAME = 0.03;

/**
 * The least change to the flame graph that shows a wanted function plainly.
 * @param {(func: number) => boolean} isWanted @returns {Partial<State>}
 */
function revealing(isWanted) {
  const now = frameTree(state), whole = {upward: false, of: -1};
  if (!nodes.some(node => node.func >= 0 && node.total_s > 0 && isWanted(node.func))) return {};
  for (const top of [now.along(state.zoom), now, frameTree({...whole, idle: state.idle}), frameTree({...whole, idle: true})]) {
    const found = top.largest(isWanted);
    if (!found) continue;
    let root = found;
    while (root !== top && root.parent && found.time_s >= NOTICEABLE_FRAME * root.parent.time_s) root = root.parent;
    return {...top.shape, zoom: root.path};
  }
  return {};
}

// What goes from thread to thread on the timeline: messages and the critical path.
"use strict";

const MOST_ARROWS = 200, ARROW_SPACING = 36, MOST_HANDOVERS = 24;

/**
 * Returns a remark, if there are too many to draw them all.
 * @param {TimelineView} view @param {Context} context @param {Lane[]} lanes
 */
function drawMessages(view, context, lanes) {
  const first = lanes[0].thread, last = lanes[lanes.length - 1].thread;
  const inView = view.data.messages.filter(([from, to, sent, received]) =>
    received >= view.span.from && sent <= view.span.to && Math.max(from, to) >= first && Math.min(from, to) <= last);
  const drawn = inView.length > MOST_ARROWS ? thinned(view, inView) : inView, head = Math.min(6, view.strip / 2);
  context.strokeStyle = context.fillStyle = themed("ink");
  context.globalAlpha = drawn === inView ? 0.7 : 0.3;
  context.lineWidth = 1;
  for (const [from, to, sent, received] of drawn) {
    const x0 = view.xOf(sent), y0 = view.yOf(from), x1 = view.xOf(received), y1 = view.yOf(to);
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
 * @param {TimelineView} view @param {number[][]} messages
 */
function thinned(view, messages) {
  /** @type {Map<number, number[]>} */
  const picked = new Map();
  const luck = (/** @type {number[]} */ message) => message[2] * 0.618034 % 1;
  for (const message of messages) {
    const slot = Math.floor(Math.max(0, view.xOf(message[2])) / ARROW_SPACING), rival = picked.get(slot);
    if (!rival || luck(message) > luck(rival)) picked.set(slot, message);
  }
  return [...picked.values()];
}

/** @param {TimelineView} view @param {Context} context */
function drawCritical(view, context) {
  const handovers = new Path2D(), lift = Math.max(0, view.strip / 2 - 1.5);
  let before = -1, changes = 0;
  context.fillStyle = context.strokeStyle = themed("ink");
  view.critical.each(view.span, cell => {
    if (cell.key >= 0) {
      const left = Math.max(0, view.xOf(cell.begin)), y = view.yOf(cell.key) - lift;
      const width = Math.min(GUTTER + view.width, view.xOf(cell.end)) - left;
      context.globalAlpha = cell.waited < 0 ? 1 : 0.35;
      context.fillRect(left, y - 1.5, width, 3);
      if (before >= 0 && before !== cell.key && cell.waited < 0) {
        changes++;
        handovers.moveTo(left, view.yOf(before) - lift);
        handovers.lineTo(left, y);
      }
    }
    before = cell.waited < 0 ? cell.key : -1;
  });
  context.globalAlpha = 1;
  context.setLineDash([2, 3]);
  if (changes <= MOST_HANDOVERS) context.stroke(handovers);
  context.setLineDash([]);
}

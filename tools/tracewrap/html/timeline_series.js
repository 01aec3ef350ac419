// The rows of counters and marks below the timeline.
"use strict";

const SERIES_HEIGHT = 44;

/** @param {TimelineView} view */
function drawSeries(view) {
  const context = freshContext(canvasById("series"));
  view.data.values.forEach(({series, points}, row) => {
    const {name, is_counter, min, max} = profile.series[series], top = row * SERIES_HEIGHT;
    context.fillStyle = themed("rule");
    context.fillRect(0, top, GUTTER + view.width, 1);
    context.fillStyle = themed("ink");
    fitText(context, name, 2, top + 14, GUTTER - 8);
    context.fillStyle = themed("dim");
    fitText(context, is_counter ? `${quantity(min)} to ${quantity(max)}` : "mark", 2, top + 30, GUTTER - 8);
    context.save();
    context.beginPath();
    context.rect(GUTTER, top, view.width, SERIES_HEIGHT);
    context.clip();
    context.fillStyle = themed("accent");
    if (is_counter) drawCounter(view, context, points, top);
    else points.forEach(([at]) => context.fillRect(view.xOf(at) - 1, top + 8, 2, SERIES_HEIGHT - 16));
    context.restore();
  });
}

/**
 * Each thread's value holds until its next. A summary has the range of all threads' values.
 * @param {TimelineView} view @param {Context} context @param {number[][]} points @param {number} top
 */
function drawCounter(view, context, points, top) {
  const least = Math.min(...points.map(point => point[2])), most = Math.max(...points.map(point => point[3]));
  const yOf = (/** @type {number} */ value) =>
    top + SERIES_HEIGHT - 6 - (value - least) / (most - least || 1) * (SERIES_HEIGHT - 12);
  /** @type {Map<number, number[]>} */
  const following = new Map();
  for (const point of points.slice().reverse()) {
    const [at, thread, low, high] = point, next = following.get(thread) || [view.data.length, thread, low];
    const left = Math.max(0, view.xOf(at)), right = Math.min(GUTTER + view.width + 1, view.xOf(next[0]));
    following.set(thread, point);
    if (right < left) continue;
    context.fillRect(left, yOf(high) - 0.75, Math.max(1, right - left), yOf(low) - yOf(high) + 1.5);
    context.fillRect(right - 0.5, yOf(low), 1, yOf(next[2]) - yOf(low));
  }
}

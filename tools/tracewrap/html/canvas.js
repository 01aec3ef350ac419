// What every canvas needs.
"use strict";

/** @typedef {CanvasRenderingContext2D} Context */

/** @param {HTMLCanvasElement} canvas */
function contextOf(canvas) {
  return /** @type {Context} */ (canvas.getContext("2d"));
}

/**
 * Clears a canvas, for drawing in CSS pixels.
 * @param {HTMLCanvasElement} canvas
 */
function freshContext(canvas) {
  canvas.width = Math.round(canvas.clientWidth * devicePixelRatio);
  canvas.height = Math.round(canvas.clientHeight * devicePixelRatio);
  const context = contextOf(canvas);
  context.scale(devicePixelRatio, devicePixelRatio);
  context.font = "11px system-ui, sans-serif";
  context.textBaseline = "middle";
  return context;
}

/**
 * Writes as much of `text` as fits.
 * @param {Context} context @param {string} text
 * @param {number} x @param {number} y @param {number} width
 */
function fitText(context, text, x, y, width) {
  if (width < 20) return;
  const needed = context.measureText(text).width;
  const shown = needed <= width ? text : `${text.slice(0, Math.max(1, text.length * width / needed - 2))}…`;
  context.fillText(shown, x, y, width);
}

/**
 * The stripes that say: this is not one call.
 * @param {Context} context
 */
function stripes(context) {
  const tile = make("canvas", "");
  tile.width = tile.height = 6;
  const pen = contextOf(tile);
  pen.fillStyle = themed("card");
  pen.globalAlpha = 0.75;
  for (let y = 0; y < 6; y++) for (const x of [5 - y, (6 - y) % 6]) pen.fillRect(x, y, 1, 1);
  return /** @type {CanvasPattern} */ (context.createPattern(tile, "repeat"));
}

/**
 * Round moments for a ruler of that many pixels, and the time between them.
 * @param {number} from_s @param {number} to_s @param {number} width
 */
function rulerTicks(from_s, to_s, width) {
  const least_s = (to_s - from_s) * 110 / Math.max(110, width), power = 10 ** Math.floor(Math.log10(least_s));
  const step_s = power * ([1, 2, 5].find(factor => factor * power >= least_s) || 10), ticks = [];
  for (let i = Math.ceil(from_s / step_s); i * step_s < to_s; i++) ticks.push(i * step_s);
  return {ticks, step_s};
}

/**
 * Lets a stretch be dragged out on a canvas. Positions are pixels from its left edge.
 * @param {HTMLElement} canvas
 * @param {(stretch: ?number[]) => void} preview is given null at the end
 * @param {(left: number, right: number) => void} choose
 */
function onStretch(canvas, preview, choose) {
  let ends = [0, 0];
  canvas.addEventListener("pointerdown", event => {
    canvas.setPointerCapture(event.pointerId);
    ends = [event.offsetX, event.offsetX];
  });
  canvas.addEventListener("pointermove", event => {
    if (!canvas.hasPointerCapture(event.pointerId)) return;
    ends[1] = event.offsetX;
    preview(ends);
  });
  canvas.addEventListener("pointercancel", () => preview(null));
  canvas.addEventListener("pointerup", event => {
    preview(null);
    if (event.button === 0) choose(Math.min(...ends), Math.max(...ends));
  });
}

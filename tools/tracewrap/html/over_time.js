// The whole run from left to right: what the threads did, how long each step took, and memory.
// It comes from totals, so thinning leaves it whole, and it is the way into the timeline.
"use strict";

const TIME_RULER = 18, ACTIVITY_HEIGHT = 64, STEPS_HEIGHT = 48, MEMORY_HEIGHT = 30, ROW_GAP = 6, NAMED_FUNCTIONS = 5;
const STEP_REACH = 5; // pixels

/** The steps whose own times are known, in order. A slow one replaces the plain one of its number. */
const knownSteps = !profile.steps ? [] : [
  ...new Map([...profile.steps.kept, ...profile.steps.slow].map(
    (/** @type {Step & Partial<SlowStep>} */ step) => [step.step, step])).values(),
].sort((a, b) => a.at_s - b.at_s);

/** @typedef {(typeof knownSteps)[number]} KnownStep */

/** @param {number} at_s */
function stepAt(at_s) {
  return knownSteps.find(step => step.at_s <= at_s && at_s < step.at_s + step.time_s);
}

/** @param {KnownStep} step */
function describeStep({step, thread, at_s, time_s, usual_s, cause}) {
  const who = profile.threads.length > 1 ? ` on ${threadName(thread)}` : "";
  return `Step ${step} at ${seconds(at_s)} took ${seconds(time_s)}${who}` +
    (usual_s === undefined ? "" : `, in place of ${seconds(usual_s)}. Cause: ${cause}`);
}

/** @param {Interval} interval */
function describeInterval({from_s, to_s, work_s, wait_s, memory, functions}) {
  const largest = functions.filter(([func]) => !isIdle(func)).slice(0, 4);
  const shares = largest.map(([func, time_s]) => `${shortName(func)} ~${percent(time_s, work_s + wait_s)}`);
  return `${moment(from_s, (to_s - from_s) / 10)} to ${moment(to_s, (to_s - from_s) / 10)}: ${shares.join(", ") || "no work"}` +
    (memory ? `; memory ${bytes(memory)}` : "");
}

/** The working functions with the most time in the series. */
function namedFunctions() {
  /** @type {Map<number, number>} */
  const times = new Map();
  for (const [func, time_s] of profile.intervals.flatMap(interval => interval.functions)) {
    if (["work", "kernel", "transfer"].includes(stateOf(func)) && !isIdle(func)) times.set(func, (times.get(func) || 0) + time_s);
  }
  return [...times].sort((a, b) => b[1] - a[1]).slice(0, NAMED_FUNCTIONS).map(([func]) => func);
}

class OverTime {
  constructor() {
    const {intervals} = profile;
    this.canvas = canvasById("over-time-canvas");
    this.from_s = intervals[0].from_s;
    this.to_s = intervals[intervals.length - 1].to_s;
    this.named = namedFunctions();
    this.mostMemory = Math.max(...intervals.map(interval => interval.memory));
    this.stepsTop = TIME_RULER + ACTIVITY_HEIGHT + ROW_GAP;
    this.memoryTop = this.stepsTop + (knownSteps.length ? STEPS_HEIGHT + ROW_GAP : 0);
    this.height = this.memoryTop + (this.mostMemory ? MEMORY_HEIGHT : 0);
    this.canvas.style.height = `${this.height}px`;
    /** @type {?number[]} */
    this.selection = null;
    const idle = profile.devices.length ? "idle, or waiting for a device" : "idle";
    byId("over-time-legend").append(
      ...this.named.map((func, i) => make("span", "", swatch(`series-${i}`, ""), functionLink(func))),
      swatch("band", "other code"),
      intervals.some(interval => interval.wait_s > 0) ? swatch("waiting", "in MPI, locks and barriers") : "",
      intervals.some(interval => interval.idle_s > 0) ? swatch("condition", idle) : "");
    this.listen();
    watch(["from", "to"], () => this.draw());
  }

  /** @param {number} at_s */
  xOf(at_s) {
    return GUTTER + (at_s - this.from_s) / (this.to_s - this.from_s) * (this.canvas.clientWidth - GUTTER);
  }

  /** @param {number} x */
  timeOf(x) {
    return this.from_s + clamp((x - GUTTER) / (this.canvas.clientWidth - GUTTER), 0, 1) * (this.to_s - this.from_s);
  }

  // ---- Choosing ----

  /**
   * The longest step within reach of the pointer, if that is in their row.
   * @param {number} x @param {number} y @returns {KnownStep | undefined}
   */
  stepNear(x, y) {
    if (y < this.stepsTop || y >= this.memoryTop) return undefined;
    const under = stepAt(this.timeOf(x));
    if (under && this.xOf(under.at_s + under.time_s) - this.xOf(under.at_s) > STEP_REACH) return under;
    return knownSteps.filter(step => this.xOf(step.at_s) - STEP_REACH < x && x < this.xOf(step.at_s + step.time_s) + STEP_REACH).sort(
      (a, b) => b.time_s - a.time_s)[0];
  }

  /** @param {number} at_s */
  intervalAt(at_s) {
    return profile.intervals.find(interval => at_s < interval.to_s) || profile.intervals[profile.intervals.length - 1];
  }

  /** @param {number} from_s @param {number} to_s @param {string} words @param {string} gesture */
  choose(from_s, to_s, words, gesture = "") {
    change({...showingTime(from_s, to_s), place: -1, mark: -1, at: "over-time"}, gesture);
    byId("over-time-status").textContent = words;
  }

  /** @param {KnownStep} step */
  chooseStep(step, gesture = "") {
    this.choose(step.at_s, step.at_s + step.time_s, describeStep(step), gesture);
  }

  /** @param {Interval} interval */
  chooseInterval(interval, gesture = "") {
    this.choose(interval.from_s, interval.to_s, describeInterval(interval), gesture);
  }

  /**
   * To the next step or, if there are none, the next interval.
   * @param {number} direction
   */
  move(direction) {
    const middle_s = state.to > state.from ? (state.from + state.to) / 2 : -direction * Infinity;
    /** @template Item @param {Item[]} items @param {(item: Item) => number[]} endsOf @returns {Item | undefined} */
    const next = (items, endsOf) => direction > 0 ?
      items.find(item => endsOf(item)[0] > middle_s) : items.filter(item => endsOf(item)[1] < middle_s).pop();
    const step = next(knownSteps, ({at_s, time_s}) => [at_s, at_s + time_s]);
    const interval = next(profile.intervals, ({from_s, to_s}) => [from_s, to_s]);
    if (step) this.chooseStep(step, "steps");
    else if (interval && !knownSteps.length) this.chooseInterval(interval, "steps");
  }

  listen() {
    let y = 0;
    this.canvas.addEventListener("pointerdown", event => { y = event.offsetY; });
    onStretch(this.canvas, ends => {
      this.selection = ends;
      this.draw();
    }, (left, right) => {
      const step = this.stepNear(left, y);
      if (right < GUTTER) return;
      if (right - left > 3) this.choose(this.timeOf(left), this.timeOf(right), "");
      else if (step) this.chooseStep(step);
      else this.chooseInterval(this.intervalAt(this.timeOf(left)));
    });
    withTip(this.canvas, ({offsetX, offsetY}) => {
      const step = this.stepNear(offsetX, offsetY);
      return offsetX < GUTTER ? "" : step ? describeStep(step) : describeInterval(this.intervalAt(this.timeOf(offsetX)));
    });
    onKeys(this.canvas, {ArrowLeft: () => this.move(-1), ArrowRight: () => this.move(1), "0": () => this.choose(0, 0, "")});
  }

  // ---- Drawing ----

  /** @param {Context} context @param {number} top @param {string} name @param {string} scale */
  drawTitle(context, top, name, scale) {
    context.fillStyle = themed("ink");
    context.fillText(name, 2, top + 8);
    context.fillStyle = themed("dim");
    fitText(context, scale, 2, top + 22, GUTTER - 8);
  }

  /** @param {Context} context @param {Interval} interval @param {number} bottom @param {number} height */
  fillInterval(context, {from_s, to_s}, bottom, height) {
    const left = Math.round(this.xOf(from_s));
    context.fillRect(left, bottom - height, Math.round(this.xOf(to_s)) - left, height);
  }

  /** @param {Context} context */
  drawActivity(context) {
    this.drawTitle(context, TIME_RULER, "threads' time", "0 to 100%");
    for (const interval of profile.intervals) {
      const times = new Map(interval.functions.map(([func, time_s]) => [func, time_s]));
      const named = this.named.map((func, i) => ({colour: `series-${i}`, time_s: times.get(func) || 0}));
      const other_s = Math.max(0, named.reduce((rest_s, {time_s}) => rest_s - time_s, interval.work_s));
      const parts = [
        ...named,
        {colour: "band", time_s: other_s},
        {colour: "waiting", time_s: interval.wait_s},
        {colour: "condition", time_s: interval.idle_s},
      ].filter(({time_s}) => time_s > 0);
      const whole_s = parts.reduce((sum, {time_s}) => sum + time_s, 0);
      let bottom = TIME_RULER + ACTIVITY_HEIGHT;
      for (const {colour, time_s} of parts) {
        const height = ACTIVITY_HEIGHT * time_s / whole_s;
        context.fillStyle = themed(colour);
        this.fillInterval(context, interval, bottom, height);
        bottom -= height;
      }
    }
  }

  /** @param {Context} context */
  drawSteps(context) {
    const longest_s = Math.max(...knownSteps.map(step => step.time_s)), bottom = this.stepsTop + STEPS_HEIGHT;
    this.drawTitle(context, this.stepsTop, "step length", `0 to ${seconds(longest_s)}`);
    for (const step of knownSteps) {
      const left = this.xOf(step.at_s), width = Math.max(1.5, this.xOf(step.at_s + step.time_s) - left - 1);
      const height = Math.max(2, STEPS_HEIGHT * step.time_s / longest_s), label = String(step.step);
      context.fillStyle = themed(step.cause === undefined ? "work" : "slow");
      context.fillRect(left, bottom - height, width, height);
      context.fillStyle = themed("ink");
      if (context.measureText(label).width + 4 < width) context.fillText(label, left + 2, bottom - (height < 13 ? height : 0) - 6);
    }
  }

  /** @param {Context} context */
  drawMemory(context) {
    this.drawTitle(context, this.memoryTop, "memory", `0 to ${bytes(this.mostMemory)}`);
    context.fillStyle = themed("band");
    for (const interval of profile.intervals) {
      this.fillInterval(context, interval, this.height, MEMORY_HEIGHT * interval.memory / this.mostMemory);
    }
  }

  draw() {
    const context = freshContext(this.canvas), {ticks, step_s} = rulerTicks(this.from_s, this.to_s, this.canvas.clientWidth - GUTTER);
    context.fillStyle = themed("dim");
    for (const at_s of ticks) {
      const x = this.xOf(at_s), text = moment(at_s, step_s);
      context.fillRect(x, 2, 1, TIME_RULER - 2);
      if (x + 4 + context.measureText(text).width < this.canvas.clientWidth) context.fillText(text, x + 4, 8);
    }
    this.drawActivity(context);
    if (knownSteps.length) this.drawSteps(context);
    if (this.mostMemory) this.drawMemory(context);
    const ends = this.selection || (state.to > state.from ? [this.xOf(state.from), this.xOf(state.to)] : null);
    if (!this.selection) byId("over-time-status").textContent = "";
    if (!ends) return;
    const left = Math.max(GUTTER, Math.min(...ends));
    context.strokeStyle = themed("ink");
    context.lineWidth = 2;
    context.strokeRect(left, TIME_RULER - 1, Math.max(1, Math.max(...ends) - left), this.height - TIME_RULER);
  }
}

// How each rank or thread spent its time.
"use strict";

const MOST_BARS = 24, BUSIEST_BARS = 5;
/** Of the longest thread's time. A thread that works for less is not called busy. */
const LEAST_BUSY_SHARE = 0.02;

/** @param {number} thread */
function threadTime(thread) {
  return Object.values(profile.threads[thread].states).reduce((sum, time_s) => sum + time_s, 0);
}

/**
 * Without samples, its sleep cannot be told from its work.
 * @param {number} thread
 */
function isUnsampled(thread) {
  return profile.threads[thread].states.unsampled > 0;
}

/** @param {number} thread */
function threadWork(thread) {
  return profile.threads[thread].states.work + profile.threads[thread].states.unsampled;
}

/** @param {number[]} threads the busiest first */
function describeBusiest(threads) {
  const most_s = threadWork(threads[0]), mean_s = threads.reduce((sum, thread) => sum + threadWork(thread), 0) / threads.length;
  if (isUnsampled(threads[0])) {
    return `Outside waits, ${threadName(threads[0])} spends the most: ${seconds(most_s)} against a mean of ${seconds(mean_s)}. ` +
      "Without samples, that may be work or sleep.";
  }
  if (most_s <= LEAST_BUSY_SHARE * Math.max(...threads.map(threadTime))) return "No thread was seen to work for any length of time.";
  return `The busiest is ${threadName(threads[0])}, which works for ${seconds(most_s)} against a mean of ${seconds(mean_s)}.`;
}

/** @param {number} thread */
function describeStates(thread) {
  const spent = Object.entries(profile.threads[thread].states).filter(([, time_s]) => time_s > 0);
  return [threadName(thread), ...spent.map(([doing, time_s]) => `${seconds(time_s)} ${STATES.get(doing)}`)].join("\n");
}

/** @param {number[]} threads @param {number} longest_s */
function stateBars(threads, longest_s) {
  const bars = make("div", "bars");
  for (const thread of threads) {
    const stack = make("div", "stack");
    for (const [doing, time_s] of Object.entries(profile.threads[thread].states)) {
      const part = make("span", "");
      Object.assign(part.style, {width: `${100 * time_s / longest_s}%`, background: `var(--${doing})`});
      stack.append(part);
    }
    withTip(stack, () => describeStates(thread));
    const measure = isUnsampled(thread) ? "outside waits" : "working";
    bars.append(make("span", "", threadName(thread)), stack, make("span", "dim", `${seconds(threadWork(thread))} ${measure}`));
  }
  return bars;
}

/**
 * Where threads share a column, it is that of the busiest.
 * @param {HTMLCanvasElement} canvas @param {number[]} threads @param {number} longest_s
 */
function drawStateColumns(canvas, threads, longest_s) {
  const context = freshContext(canvas), height = canvas.clientHeight - 16;
  const group = Math.ceil(threads.length / Math.max(1, canvas.clientWidth / 3));
  /** @type {number[]} */
  const shown = [];
  for (let i = 0; i < threads.length; i += group) {
    shown.push(threads.slice(i, i + group).reduce((a, b) => threadWork(b) > threadWork(a) ? b : a));
  }
  const width = canvas.clientWidth / shown.length;
  shown.forEach((thread, column) => {
    const left = Math.round(column * width), right = Math.round((column + 1) * width) - Number(width > 6);
    let y = height;
    for (const [doing, time_s] of Object.entries(profile.threads[thread].states)) {
      y -= height * time_s / longest_s;
      context.fillStyle = themed(doing);
      context.fillRect(left, y, right - left, height * time_s / longest_s);
    }
  });
  context.fillStyle = themed("dim");
  context.fillText(threadName(threads[0]), 0, height + 9);
  context.textAlign = "center";
  if (group > 1) context.fillText(`each column is the busiest of ${group}`, canvas.clientWidth / 2, height + 9);
  context.textAlign = "right";
  context.fillText(threadName(threads[threads.length - 1]), canvas.clientWidth, height + 9);
  withTip(canvas, event => describeStates(shown[clamp(Math.floor(event.offsetX / width), 0, shown.length - 1)]));
}

function showBalance() {
  const all = [...profile.threads.keys()].filter(i => profile.threads[i].kind === "program");
  const mains = all.filter(i => profile.threads[i].number === 0);
  const hasChoice = profile.run.ranks > 1 && mains.length > 0 && mains.length < all.length;
  const threads = hasChoice && !state.threads ? mains : all;
  offerCheckbox("every-thread", hasChoice);
  byId("balance").hidden = all.length < 2;
  if (all.length < 2) return;

  const busiest = threads.slice().sort((a, b) => threadWork(b) - threadWork(a));
  const longest_s = Math.max(...threads.map(threadTime)), {efficiency} = profile;
  const states = [...STATES.keys()].filter(doing => threads.some(i => profile.threads[i].states[doing] > 0));
  const canvas = make("canvas", ""), many = threads.length > MOST_BARS;
  canvas.hidden = !many;
  byId("balance-body").replaceChildren(
    make("p", "", describeBusiest(busiest), !efficiency ? "" :
      ` Parallel efficiency ${percent(efficiency.parallel, 1)}: load balance ` +
      `${percent(efficiency.load_balance, 1)}, ${profile.run.ranks > 1 ? "communication" : "synchronisation"} ` +
      `${percent(efficiency.communication, 1)}, not blocked ${percent(efficiency.unblocked, 1)}.`),
    make("div", "legend", ...states.map(doing => swatch(doing))),
    canvas,
    stateBars(many ? busiest.slice(0, BUSIEST_BARS) : threads, longest_s),
    ...profile.placement.map(text => make("p", "alert", text)));
  if (many) drawStateColumns(canvas, threads, longest_s);
}

function startBalance() {
  bindCheckbox("every-thread", "threads");
  watch(["threads"], showBalance);
}

// What tracewrap writes into the page. profile.c and timeline.c are the other side.
// Functions, nodes and threads are referred to by index, and -1 is none.
"use strict";

/**
 * @typedef {object} Func
 * @property {string} name
 * @property {string} kind  work, or the state that a call of it puts a thread in
 * @property {string} where  a file and line, or a module
 * @property {number} calls
 * @property {number} self_s
 * @property {number} total_s
 * @property {boolean} whole  whether every call was timed
 * @property {boolean} estimated
 * @property {number} critical_s
 *
 * @typedef {object} Thread
 * @property {number} rank
 * @property {number} pid
 * @property {number} number
 * @property {string} name
 * @property {string} host
 * @property {Record<string, number>} states  seconds in each
 *
 * @typedef {{func: number, where: string, wait_s: number}} Site
 * @typedef {{name: string, kind: string, acquisitions: number, contended: number, wait_s: number,
 *            sites: Site[], holders: Site[]}} LockRow
 * @typedef {{kind: string, wait_s: number, waiters: string, call: number, thread: number,
 *            work: number}} Wait
 * @typedef {{func: number, instances: number, threads: number, wall_s: number,
 *            time_s: number, wait_s: number, barrier_s: number, cause: number}} Parallel
 * @typedef {{name: string, is_counter: boolean, count: number, min: ?number, mean: ?number,
 *            max: ?number, last: ?number}} Series
 * @typedef {{step: number, at_s: number, time_s: number, cause: string}} SlowStep
 * @typedef {{func: number, where: string, self_s: number, total_s: number}} Line
 * @typedef {{func: number, place: string, summary: string, line: number, end_line: number,
 *            own_s: number, total_s: number, events: ?Record<string, number>}} Loop
 * @typedef {{func: number, file: string, problem: string, loops: Loop[],
 *            lines: [number, string, number, number][]}} Listing  number, text, self and total time
 *
 * @typedef {object} Profile
 * @property {{program: string, complete: boolean, wall_s: number, active_s: number, ranks: number,
 *             processes: number, threads: number, trust: string, crowding: string,
 *             warnings: string[]}} run
 * @property {{kind: string, text: string, advice: string, work: number, line: number}[]} findings
 * @property {string} ending  where a run that died was, and any deadlock, as lines of text
 * @property {Func[]} functions
 * @property {number[][]} nodes  parent, function, calls, self and total time; the largest first
 * @property {Line[]} lines
 * @property {Loop[]} loops
 * @property {Listing[]} sources
 * @property {Thread[]} threads
 * @property {LockRow[]} locks
 * @property {Wait[]} waits
 * @property {Parallel[]} openmp
 * @property {Series[]} series
 * @property {?{sentences: string[], slow: SlowStep[]}} steps
 * @property {{ranks: number, group: number, pairs: number[][]}} traffic  from, to, count, bytes;
 *           `group` ranks make one row
 * @property {?{parallel: number, load_balance: number, communication: number, unblocked: number}} efficiency
 * @property {string[]} placement
 * @property {Record<string, number>} left_out  how many of each thing there was no room for
 */

/**
 * Times are nanoseconds since `from_s`. A track is cells end to end, of four numbers each: see
 * track.h.
 * @typedef {{from: number, to: number, begin: number, end: number, thread: number,
 *            by: number}} Place
 * @typedef {object} Timeline
 * @property {number} from_s
 * @property {number} length
 * @property {number} events
 * @property {number} grain  what is shorter may be summarised; 0 if nothing is
 * @property {boolean} has_gaps  thinning has left some
 * @property {string[]} wait_kinds
 * @property {{calls: number[], waits: number[]}[]} lanes  one for each thread
 * @property {number[]} critical
 * @property {number} all_messages
 * @property {number[][]} messages  from, to, sent, received, bytes, tag
 * @property {{series: number, points: number[][]}[]} values  time, thread, least, most
 * @property {(?Place)[]} places  one for each finding
 */

/** @param {string} id */
function embedded(id) {
  return JSON.parse(String(/** @type {Element} */ (document.getElementById(id)).textContent));
}

/** @type {Profile} */
const profile = embedded("profile-data");

/** @type {?Timeline} */
const recorded = embedded("timeline-data");

/**
 * @typedef {{index: number, parent: ?CallNode, func: number, depth: number, calls: number,
 *            self_s: number, total_s: number, children: CallNode[]}} CallNode
 * @type {CallNode[]}
 */
const nodes = [];
for (const [above, func, calls, self_s, total_s] of profile.nodes) {
  const parent = above < 0 ? null : nodes[above];
  const depth = parent ? parent.depth + 1 : 0;
  const node = {index: nodes.length, parent, func, depth, calls, self_s, total_s, children: []};
  nodes.push(node);
  if (parent) parent.children.push(node);
}

/** What a thread can be doing. Each has a colour of the same name. */
const STATES = new Map([
  ["work", "working"],
  ["blocked", "asleep or in I/O"],
  ["mpi", "in MPI"],
  ["late_sender", "late sender"],
  ["late_receiver", "late receiver"],
  ["collective", "waiting at a collective"],
  ["lock", "waiting for a lock"],
  ["barrier", "waiting at a barrier"],
  ["condition", "idle"],
  ["join", "joining"],
]);

/** @param {number} func */
function stateOf(func) {
  return func >= 0 && STATES.has(profile.functions[func].kind) ? profile.functions[func].kind : "work";
}

/** @param {number} func */
function functionName(func) {
  return func < 0 ? "outside timed code" : profile.functions[func].name;
}

/** @param {number} index */
function threadName(index) {
  if (index < 0) return "another thread";
  const {rank, pid, number, name} = profile.threads[index];
  const suffix = name && name !== profile.run.program.slice(0, name.length) ? ` ${name}` : "";
  if (rank >= 0) return `rank ${rank}${number ? `:${number}` : ""}${suffix}`;
  return (profile.run.processes > 1 ? `${pid}:${number}` : `thread ${number}`) + suffix;
}

// What tracewrap writes into the page. profile.c and timeline.c are the other side.
// Functions, nodes and threads are referred to by index, and -1 is none.
"use strict";

/**
 * A `place` is an index of the timeline's places: the moment that shows the thing best.
 *
 * @typedef {object} Func
 * @property {string} name
 * @property {string} signature  the whole name, if `name` leaves out the parameters
 * @property {string} kind  work, overhead, or the state that a call of it puts a thread in
 * @property {string} where  a file and line, or a module
 * @property {number} calls
 * @property {number} self_s
 * @property {number} total_s
 * @property {boolean} whole  whether every call was timed
 * @property {boolean} self_estimated
 * @property {boolean} total_estimated
 * @property {number} critical_s
 * @property {number} place
 *
 * @typedef {object} Thread
 * @property {"program" | "queue" | "driver"} kind  a device's queue has a row as a thread has
 * @property {number} rank
 * @property {number} pid
 * @property {number} number
 * @property {string} name
 * @property {string} host
 * @property {Record<string, number>} states  seconds in each
 *
 * @typedef {{kind: string, reason: string, text: string, advice: string, work: number, line: number,
 *            section: string, place: number}} Finding  it has a section if no one moment shows it
 * @typedef {{func: number, node: number, under: number, where: string, wait_s: number,
 *            place: number}} Site  `under` is the caller to name, if `func` takes the lock for several
 * @typedef {{name: string, kind: string, acquisitions: number, contended: number, wait_s: number,
 *            is_idle: boolean, sites: Site[], holders: Site[],
 *            nodes: number[]}} LockRow  the nodes are the calls that waited for it
 * @typedef {{kind: string, wait_s: number, waiters: string, call: number, thread: number,
 *            work: number, is_idle: boolean, place: number}} Wait
 * @typedef {{func: number, instances: number, threads: number, wall_s: number, time_s: number,
 *            wait_s: number, barrier_s: number, cause: number, place: number}} Parallel
 * @typedef {{name: string, is_counter: boolean, count: number, min: ?number, mean: ?number,
 *            max: ?number, last: ?number}} Series
 * @typedef {{rank: number, pid: number, name: string, queues: number, span_s: number, kernel_s: number,
 *            transfer_s: number, idle_s: number}} Device
 * @typedef {{func: number, device: string, calls: number, time_s: number, launching_s: number,
 *            bytes: ?number, launchers: number[]}} Command  a kernel, or copies in one direction
 * @typedef {{from_s: number, to_s: number, work_s: number, wait_s: number, idle_s: number,
 *            memory: number, functions: number[][]}} Interval  functions with their self times
 * @typedef {{step: number, thread: number, at_s: number, time_s: number}} Step
 * @typedef {Step & {usual_s: number, cause: string, work: number, place: number}} SlowStep
 * @typedef {{func: number, where: string, self_s: number, total_s: number}} Line
 * @typedef {{func: number, place: string, summary: string, line: number, end_line: number,
 *            own_s: number, total_s: number, events: ?Record<string, number>}} Loop
 * @typedef {{func: number, file: string, problem: string, loops: Loop[],
 *            lines: [number, string, number, number][]}} Listing  number, text, self and total time
 * @typedef {{thread: number, func: number, awaited: string}} Stand  where a thread was last seen
 *
 * @typedef {object} Profile
 * @property {{program: string, complete: boolean, wall_s: number, active_s: number, ranks: number,
 *             processes: number, threads: number, trust: string, crowding: string,
 *             warnings: string[]}} run
 * @property {Finding[]} findings
 * @property {{text: string, stands: Stand[],
 *             deadlock: ?{members: string, count: number, thread: number}}} ending  of an unfinished run
 * @property {Func[]} functions  the most self time first
 * @property {[number, number, number, number, number, boolean, boolean][]} nodes  see CallNode
 * @property {Line[]} lines
 * @property {Loop[]} loops
 * @property {Listing[]} sources
 * @property {Thread[]} threads
 * @property {LockRow[]} locks
 * @property {Wait[]} waits
 * @property {Parallel[]} openmp
 * @property {Device[]} devices
 * @property {Command[]} commands
 * @property {Series[]} series
 * @property {Interval[]} intervals
 * @property {?{count: number, sentences: string[], kept: Step[], slow: SlowStep[]}} steps
 * @property {{ranks: number, group: number, pairs: number[][]}} traffic  from, to, count, bytes;
 *           `group` ranks make one row
 * @property {?{parallel: number, load_balance: number, communication: number, unblocked: number}} efficiency
 * @property {string[]} placement
 * @property {Record<string, number>} left_out  how many of each thing there was no room for
 */

/**
 * Times are nanoseconds since `from_s`. A track is cells end to end, of five numbers each: see
 * track.h.
 *
 * @typedef {object} Place
 * @property {"call" | "samples" | "wait" | "step"} kind
 * @property {number} from  what to show for it
 * @property {number} to
 * @property {number} begin  the thing itself
 * @property {number} end
 * @property {number} thread
 * @property {number} node
 * @property {number} by  the thread that ended a wait
 * @property {number} samples
 *
 * @typedef {{calls: number[], waits: number[], samples: number[]}} Tracks  a sample is the time
 *          since the one before, and a node
 *
 * @typedef {object} Timeline
 * @property {number} from_s
 * @property {number} length
 * @property {number} events
 * @property {number} grain  what is shorter may be summarised; 0 if nothing is
 * @property {boolean} has_gaps  thinning has left some
 * @property {boolean} is_part  of the run, by --from or --to
 * @property {string[]} wait_kinds
 * @property {Tracks[]} lanes  one for each thread
 * @property {number[]} critical
 * @property {number} all_samples
 * @property {number} all_messages
 * @property {number[][]} messages  from, to, sent, received, bytes, tag; one to a queue is a launch
 * @property {{series: number, points: number[][]}[]} values  time, thread, least, most
 * @property {(?Place)[]} places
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
 * A call path. It comes after its parent, and the largest come first.
 * @typedef {{index: number, parent: ?CallNode, func: number, depth: number, calls: number, self_s: number,
 *            total_s: number, timed: boolean, mostlyAsleep: boolean, children: CallNode[]}} CallNode
 * @type {CallNode[]}
 */
const nodes = [];
for (const [above, func, calls, self_s, total_s, timed, mostlyAsleep] of profile.nodes) {
  const parent = above < 0 ? null : nodes[above];
  const depth = parent ? parent.depth + 1 : 0;
  const node = {index: nodes.length, parent, func, depth, calls, self_s, total_s, timed, mostlyAsleep, children: []};
  nodes.push(node);
  if (parent) parent.children.push(node);
}

/**
 * A node and its callers, from the inside out, without the root.
 * @param {CallNode} node
 */
function stackOf(node) {
  const stack = [];
  for (let call = node; call.parent; call = call.parent) stack.push(call);
  return stack;
}

/** @param {number} index */
function placeAt(index) {
  return recorded && recorded.places[index] || null;
}

/** What a thread can be doing. Each has a colour of the same name. */
const STATES = new Map([
  ["work", "working"],
  ["unsampled", "working or asleep"],
  ["no_cpu", "without a CPU"],
  ["blocked", "asleep or in I/O"],
  ["kernel", "running a kernel"],
  ["transfer", "copying"],
  ["mpi", "in MPI"],
  ["late_sender", "late sender"],
  ["late_receiver", "late receiver"],
  ["collective", "waiting at a collective"],
  ["lock", "waiting for a lock"],
  ["barrier", "waiting at a barrier"],
  ["condition", "idle"],
  ["join", "joining"],
  ["device", "waiting for a device"],
  ["device_idle", "nothing running"],
]);

/** @param {number} func */
function stateOf(func) {
  return func >= 0 && STATES.has(profile.functions[func].kind) ? profile.functions[func].kind : "work";
}

/**
 * Whether a function's time is left out of what shares are shares of.
 * @param {number} func
 */
function isIdle(func) {
  return func >= 0 && ["condition", "join", "device", "overhead"].includes(profile.functions[func].kind);
}

/** @param {number} thread */
function isQueue(thread) {
  return profile.threads[thread].kind === "queue";
}

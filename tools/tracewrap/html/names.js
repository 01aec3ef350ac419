// What the page calls functions, threads and places in the source.
"use strict";

const LONG_NAME = 60, LONGEST_NAME = 120;

/** @param {number} func */
function functionName(func) {
  return func < 0 ? "outside timed code" : profile.functions[func].name;
}

/** @param {number} func */
function wholeName(func) {
  return func >= 0 && profile.functions[func].signature || functionName(func);
}

/**
 * A name with an ellipsis for what stands between each outermost pair of these brackets.
 * @param {string} name @param {string} opening @param {string} closing
 */
function withoutInsides(name, opening, closing) {
  let depth = 0, short = "";
  for (const letter of name) {
    if (letter === closing && --depth < 0) return name;
    if (!depth) short += letter;
    else if (short.endsWith(opening)) short += "…";
    if (letter === opening) depth++;
  }
  const wasCutOff = name.endsWith("...");
  return !depth ? short : wasCutOff ? short + closing : name;
}

/**
 * A long C++ name loses its template arguments, then its parameters, and then its end.
 * @param {string} name
 */
function shortened(name) {
  let short = name;
  if (short.length > LONG_NAME) short = withoutInsides(short, "<", ">");
  if (short.length > LONG_NAME) short = withoutInsides(short, "(", ")");
  return short.length > LONGEST_NAME ? `${short.slice(0, LONGEST_NAME)}…` : short;
}

/** @type {Map<string, number>} */
const shortNameUses = new Map();

/** Those that shortening has made alike are numbered. */
const shortNames = profile.functions.map(({name}) => {
  const short = shortened(name), uses = (shortNameUses.get(short) || 0) + 1;
  shortNameUses.set(short, uses);
  return short !== name && uses > 1 ? `${short} #${uses}` : short;
});

/** @param {number} func */
function shortName(func) {
  return func < 0 ? functionName(func) : shortNames[func];
}

/** @param {string} path */
function baseName(path) {
  return path.slice(path.lastIndexOf("/") + 1);
}

/** @param {number} index */
function threadName(index) {
  if (index < 0) return "another thread";
  const {rank, pid, number, name} = profile.threads[index];
  if (isQueue(index)) return rank >= 0 ? `rank ${rank} ${name}` : profile.run.processes > 1 ? `${pid} ${name}` : name;
  const suffix = name && name !== profile.run.program.slice(0, name.length) ? ` ${name}` : "";
  if (rank >= 0) return `rank ${rank}${number ? `:${number}` : ""}${suffix}`;
  return (profile.run.processes > 1 ? `${pid}:${number}` : `thread ${number}`) + suffix;
}

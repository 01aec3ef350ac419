// Numbers as the text report writes them.
"use strict";

/** @param {number} value @param {string} unit */
function withUnit(value, unit) {
  return `${value.toFixed(value >= 99.95 || value === 0 ? 0 : value >= 9.995 ? 1 : 2)} ${unit}`;
}

/** @param {number} time_s */
function seconds(time_s) {
  if (time_s >= 0.9995 || time_s === 0) return withUnit(time_s, "s");
  if (time_s >= 0.9995e-3) return withUnit(time_s * 1e3, "ms");
  return time_s >= 0.9995e-6 ? withUnit(time_s * 1e6, "us") : withUnit(time_s * 1e9, "ns");
}

/**
 * A moment, with enough digits to tell it from one `step_s` away.
 * @param {number} at_s @param {number} step_s
 */
function moment(at_s, step_s) {
  return `${at_s.toFixed(clamp(Math.ceil(-Math.log10(step_s) - 1e-6), 0, 9))} s`;
}

/** @param {number} size */
function bytes(size) {
  const power = Math.min(5, Math.floor(Math.log2(Math.max(size, 1)) / 10));
  return power ? withUnit(size / 1024 ** power, `${" KMGTP"[power]}iB`) : `${size} B`;
}

/** @param {number} number */
function count(number) {
  return number.toFixed(0).replace(/\B(?=(\d{3})+$)/g, ",");
}

/** @param {number} number @param {string} noun */
function counted(number, noun) {
  return `${count(number)} ${noun}${number === 1 ? "" : noun.endsWith("s") ? "es" : "s"}`;
}

/** @param {number} part @param {number} whole */
function percent(part, whole) {
  const value = whole > 0 ? 100 * part / whole : 0;
  return `${value.toFixed(value < 9.95 ? 1 : 0)}%`;
}

/** @param {?number} value */
function quantity(value) {
  return value === null ? "-" : String(Number(value.toPrecision(6)));
}

/** @param {number} value @param {number} least @param {number} most */
function clamp(value, least, most) {
  return Math.max(least, Math.min(most, value));
}

/** @param {number} time_s @param {boolean} estimated */
function markedTime(time_s, estimated) {
  return !estimated ? seconds(time_s) : time_s > 0 ? `~${seconds(time_s)}` : "-";
}

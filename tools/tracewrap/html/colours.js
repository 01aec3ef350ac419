// The style sheet's colours, for canvases, frames and legends.
"use strict";

/** @type {Map<string, string>} */
const themeValues = new Map();

/** @param {string} name of a property of the style sheet */
function themed(name) {
  const key = `${document.documentElement.dataset.theme} ${name}`;
  if (!themeValues.has(key)) {
    themeValues.set(key, getComputedStyle(document.documentElement).getPropertyValue(`--${name}`).trim());
  }
  return String(themeValues.get(key));
}

/** @param {string} name */
function themedRgb(name) {
  return [1, 3, 5].map(at => parseInt(themed(name).slice(at, at + 2), 16));
}

/**
 * The colour of a function that the search found, or that is blamed; or else "".
 * @param {number} func
 */
function emphasisOf(func) {
  return isMatch(func) ? "match" : func >= 0 && func === state.blamed ? "blamed" : "";
}

/**
 * A function's colour, and that of text on it. Work is green, which leaves warm colours to waiting.
 * @param {number} func
 */
function functionColours(func) {
  const doing = stateOf(func), emphasis = emphasisOf(func), ink = themed("ink"), black = "#10131a";
  if (emphasis) return [themed(emphasis), emphasis === "match" ? black : themed("card")];
  if (func < 0) return [themed("rule"), ink];
  if (doing !== "work") return [themed(doing), ["lock", "barrier", "kernel", "transfer", "device"].includes(doing) ? black : ink];
  const hue = 70 + func * 0.618034 % 1 * 120;
  return [`hsl(${hue.toFixed(0)} ${themed("frame-saturation")} ${themed("frame-lightness")})`, ink];
}

/** @param {string} colour the name of one in the style sheet @param {string} text */
function swatch(colour, text = STATES.get(colour) || colour) {
  const patch = make("span", "swatch");
  patch.style.background = `var(--${colour})`;
  return make("span", "", patch, text);
}

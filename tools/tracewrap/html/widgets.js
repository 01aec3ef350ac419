// Elements, keys and tooltips. Names reach the page only as text nodes or on a canvas.
"use strict";

/** @typedef {Node | string} Content */

/** @param {string} id */
function byId(id) {
  return /** @type {HTMLElement} */ (document.getElementById(id));
}

/** @param {string} id */
function inputById(id) {
  return /** @type {HTMLInputElement} */ (byId(id));
}

/** @param {string} id */
function canvasById(id) {
  return /** @type {HTMLCanvasElement} */ (byId(id));
}

/**
 * @template {keyof HTMLElementTagNameMap} Tag
 * @param {Tag} tag @param {string} className @param {Content[]} children
 */
function make(tag, className, ...children) {
  const element = document.createElement(tag);
  if (className) element.className = className;
  element.append(...children);
  return element;
}

/** @param {string} className @param {() => void} action @param {Content[]} children */
function button(className, action, ...children) {
  const element = make("button", className, ...children);
  element.addEventListener("click", action);
  return element;
}

/**
 * Alt with an arrow is Back or Forward. With other keys it may be how a bracket is typed.
 * @param {KeyboardEvent} event
 */
function isForBrowser(event) {
  return event.altKey && event.key.startsWith("Arrow");
}

/** @param {HTMLElement} element @param {Record<string, () => void>} actions by key */
function onKeys(element, actions) {
  element.addEventListener("keydown", event => {
    if (event.ctrlKey || event.metaKey || isForBrowser(event) || !(event.key in actions)) return;
    event.preventDefault();
    actions[event.key]();
  });
}

/** @param {HTMLElement} element @param {(event: MouseEvent) => string} describe */
function withTip(element, describe) {
  const tip = byId("tip");
  element.addEventListener("mouseleave", () => { tip.hidden = true; });
  element.addEventListener("mousemove", event => {
    tip.textContent = describe(event);
    tip.hidden = !tip.textContent;
    const below = event.clientY + 16, height = tip.offsetHeight;
    tip.style.left = `${clamp(event.clientX + 12, 0, innerWidth - tip.offsetWidth - 24)}px`;
    tip.style.top = `${below + height > innerHeight ? event.clientY - height - 8 : below}px`;
  });
}

/**
 * Ties a checkbox to a part of the view.
 * @param {string} id @param {"path" | "arrows" | "idle" | "trifles" | "threads"} key
 */
function bindCheckbox(id, key) {
  const box = inputById(id);
  box.addEventListener("change", () => change({[key]: box.checked}));
  watch([key], () => { box.checked = state[key]; });
}

/**
 * Hides a checkbox, with its label, where it would change nothing.
 * @param {string} id @param {boolean} useful
 */
function offerCheckbox(id, useful) {
  /** @type {HTMLElement} */ (byId(id).parentElement).hidden = !useful;
}

/** @param {number} part @param {number} whole */
function meter(part, whole) {
  const element = make("span", "meter", percent(part, whole));
  element.style.setProperty("--share", percent(part, whole));
  return element;
}

// A table that sorts by any column, and whose rows may lead somewhere.
"use strict";

const MORE_ROWS = 200;

/**
 * @template Row
 * @typedef {object} Column
 * @property {string} title
 * @property {(row: Row) => number | string} key  to sort by; numbers are set to the right
 * @property {(row: Row) => Content} [show]  if not the key itself
 */

/**
 * By name, what fills the latest table of that name again.
 * @type {Map<string, () => void>}
 */
const tableFillers = new Map();

/** @param {string} name */
function sortOf(name) {
  const [, sign, column] = new RegExp(`\\b${name}([-_])(\\d+)`).exec(state.sorts) || [];
  return {column: sign ? Number(column) : -1, descending: sign === "-"};
}

/** @param {string} name @param {number} column @param {boolean} descending */
function sortTable(name, column, descending) {
  const others = state.sorts.split(".").filter(each => each && each.replace(/[-_]\d+$/, "") !== name);
  change({sorts: [...others, `${name}${descending ? "-" : "_"}${column}`].join(".")}, "sort");
}

/**
 * A click anywhere in the row, but on one of its own buttons, follows the lead.
 * @param {HTMLElement} row @param {?Lead} lead
 */
function addLead(row, lead) {
  row.append(make("td", "lead", lead ? leadButton(lead) : ""));
  if (!lead) return;
  row.classList.add("leads");
  row.addEventListener("click", ({target}) => {
    if (target instanceof Element && !target.closest("button") && !String(getSelection())) lead.go();
  });
}

/**
 * It shows `limit` rows until asked for more.
 * @template Row
 * @param {string} name of letters only, under which its order is kept
 * @param {Row[]} rows @param {Column<Row>[]} columns
 * @param {{limit?: number, leadOf?: (row: Row) => ?Lead}} options
 */
function table(name, rows, columns, {limit = 10, leadOf} = {}) {
  const body = make("tbody", ""), more = button("more", showMore);
  const classes = columns.map(({key}) => rows.length && typeof key(rows[0]) === "number" ? "number" : "");
  const heads = columns.map((column, i) => make("th", classes[i], button("", () => {
    const before = sortOf(name);
    sortTable(name, i, before.column === i ? !before.descending : Boolean(classes[i]));
  }, column.title)));

  /** @param {Row} row */
  function rowElement(row) {
    const element = make("tr", "", ...columns.map(({key, show}, i) => make("td", classes[i], show ? show(row) : String(key(row)))));
    if (leadOf) addLead(element, leadOf(row));
    return element;
  }

  function fill() {
    const {column, descending} = sortOf(name), sorted = rows.slice();
    heads.forEach(head => head.removeAttribute("aria-sort"));
    if (columns[column]) {
      const {key} = columns[column];
      heads[column].setAttribute("aria-sort", descending ? "descending" : "ascending");
      sorted.sort((a, b) => (descending ? -1 : 1) * (key(a) < key(b) ? -1 : Number(key(a) > key(b))));
    }
    body.replaceChildren(...sorted.slice(0, limit).map(rowElement));
    more.hidden = rows.length <= limit;
    more.textContent = `Show more of ${count(rows.length)}`;
  }

  /** The button may go away, so the focus moves on to the first new row. */
  function showMore() {
    const first = limit;
    limit += MORE_ROWS;
    fill();
    body.rows[first].tabIndex = -1;
    body.rows[first].focus();
  }

  tableFillers.set(name, fill);
  fill();
  const head = make("thead", "", make("tr", "", ...heads, ...leadOf ? [make("td", "lead")] : []));
  return make("div", "table", make("table", "", head, body), more);
}

/**
 * @template Row
 * @param {string} title @param {(row: Row) => number} key @param {(value: number) => string} format
 * @returns {Column<Row>}
 */
function numbers(title, key, format) {
  return {title, key, show: row => format(key(row))};
}

watch(["sorts"], () => tableFillers.forEach(fill => fill()));

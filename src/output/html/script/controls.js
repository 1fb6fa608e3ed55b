// A list's own filters and its order.

/** @import {Address} from "./address.js" */
/** @import {Child} from "./dom.js" */
/** @import {View} from "./list.js" */
import { go, hrefOf } from "./address.js";
import { counted, element, figure, link, withAttributes } from "./dom.js";
import { disclosureList } from "./list.js";

/**
 * @template T
 * @typedef {object} Facet
 * @property {string} name Its name in the address.
 * @property {string} label
 * @property {(item: T) => string[]} valuesOf
 * @property {Record<string, string>} [words] For a fixed set of values, in the order in which they are offered.
 */

/**
 * @template T
 * @typedef {Record<string, {label: string, key: (item: T) => number | string}>} Orders The first is the default.
 */

/**
 * @template T
 * @typedef {object} ListKind
 * @property {string} noun
 * @property {T[]} all
 * @property {(items: T[]) => string} [count] In place of a count of the noun.
 * @property {Facet<T>[]} facets
 * @property {Orders<T>} orders
 * @property {(item: T) => Child[]} heading
 * @property {(item: T) => Child[]} detail
 */

/**
 * @param {string} name
 * @param {string} label
 * @param {[value: string, words: string][]} options
 * @param {string} chosen
 */
function choice(name, label, options, chosen) {
  const menu = document.createElement("select");
  menu.append(...options.map(([value, words]) => new Option(words, value, false, value === chosen)));
  menu.addEventListener("change", () => go({ [name]: menu.value }));
  return element("label", element("span", label), " ", withAttributes(menu, { id: name }));
}

/**
 * Each value is offered with the number of rows that choosing it would leave.
 * @template T
 * @param {Facet<T>} facet
 * @param {T[]} items Those that the other filters leave.
 * @param {string} chosen
 */
function facetChoice({ name, label, valuesOf, words }, items, chosen) {
  const counts = new Map(chosen ? [[chosen, 0]] : []);
  for (const item of items) {
    for (const value of new Set(valuesOf(item))) counts.set(value, (counts.get(value) ?? 0) + 1);
  }
  if (!counts.size) return "";
  const wordsOf = new Map(Object.entries(words ?? {}));
  const values = [...new Set([...wordsOf.keys(), ...[...counts.keys()].toSorted()])].filter((it) => counts.has(it));
  /** @type {[string, string][]} */
  const options = values.map((value) => [value, `${wordsOf.get(value) ?? value} (${figure(counts.get(value) ?? 0)})`]);
  const made = choice(name, label, [["", "any"], ...options], chosen);
  made.classList.toggle("is-set", chosen !== "");
  return made;
}

/**
 * Ties keep their order.
 * @template T
 * @param {T[]} items
 * @param {(item: T) => number | string} keyOf
 */
export function sortedBy(items, keyOf) {
  const keyed = items.map((item) => ({ item, key: keyOf(item) }));
  return keyed.toSorted((a, b) => Number(a.key > b.key) - Number(a.key < b.key)).map(({ item }) => item);
}

/**
 * @param {Address} address
 * @param {string} words
 */
export function listHeading(address, words) {
  const isFiltered = Object.entries(address).some(([name, value]) => value && !["view", "sort", "open"].includes(name));
  const clear = isFiltered ? link(hrefOf({ view: address.view, sort: address.sort }), "Clear filters") : "";
  return element("div.count", element("h2", words), " ", clear);
}

/**
 * @template {{id: string}} T
 * @param {Address} address
 * @param {T[]} selected What the shared filters leave.
 * @param {ListKind<T>} kind
 * @returns {View}
 */
export function listView(address, selected, { noun, all, count, facets, orders, heading, detail }) {
  /** @param {Facet<T>[]} applied */
  const narrowed = (applied) => {
    const set = applied.filter(({ name }) => address[name]);
    return selected.filter((item) => set.every(({ name, valuesOf }) => valuesOf(item).includes(address[name])));
  };
  const menus = facets.map((facet) =>
    facetChoice(facet, narrowed(facets.filter((other) => other !== facet)), address[facet.name] ?? ""),
  );
  const order = Object.hasOwn(orders, address.sort) ? address.sort : Object.keys(orders)[0];
  menus.push(
    choice(
      "sort",
      "Sort by",
      Object.entries(orders).map(([value, { label }]) => [value, label]),
      order,
    ),
  );

  const items = sortedBy(narrowed(facets), orders[order].key);
  const { list, rowAt, openRow } = disclosureList(address.view, items, heading, detail);
  const share = items.length < all.length ? `${figure(items.length)} of ` : "";
  const summary = count?.(items) ?? share + counted(all.length, noun);
  const empty = element("p.empty", all.length ? "Nothing matches these filters." : `This run has no ${noun}.`);
  const notice = withAttributes(element("p.notice"), { hidden: "" });
  return {
    content: [element("div.controls", listHeading(address, summary), ...menus), notice, items.length ? list : empty],
    summary,
    rowAt,
    openRow(id) {
      const row = openRow(id);
      notice.hidden = !id || row !== undefined;
      notice.textContent = all.some((item) => item.id === id)
        ? `These filters hide the ${noun} that the link names.`
        : `The ${noun} that the link names is not in this report. It may have been mended, or its code changed.`;
      return row;
    },
  };
}

// Long lists. Rows are built a block at a time as they come near the screen; until then a block only holds their room.

/** @import {Child} from "./dom.js" */
import { go, hrefOf } from "./address.js";
import { element, link, withAttributes } from "./dom.js";

/**
 * @typedef {object} View
 * @property {Child[]} content
 * @property {string} [summary] For screen readers, after a filter has changed.
 * @property {() => void} [layOut] Draws what depends on the page's width.
 * @property {(position: number) => Element | undefined} [rowAt]
 * @property {(id: string) => Element | undefined} [openRow] Closes any other.
 */

const BLOCK_ROWS = 25;

const blockBuilders = new WeakMap();
const nearScreen = new IntersectionObserver(
  (entries) => entries.forEach(({ isIntersecting, target }) => isIntersecting && blockBuilders.get(target)()),
  { rootMargin: "1200px" },
);

export const forgetLists = () => nearScreen.disconnect();

/**
 * The browser glides to where the end was, and falls short when the blocks that it passes grow.
 * @param {KeyboardEvent} event
 */
export function jumpOnEndKey(event) {
  if (event.key !== "End" || event.shiftKey || document.activeElement?.matches("input, select")) return;
  event.preventDefault();
  scrollTo(0, document.documentElement.scrollHeight);
}

/**
 * @template T
 * @param {T[]} items
 * @param {(item: T) => HTMLElement} makeRow
 * @param {HTMLElement} parent
 * @param {string} blockTag
 */
export function appendLazily(items, makeRow, parent, blockTag) {
  const blocks = Array.from({ length: Math.ceil(items.length / BLOCK_ROWS) }, (_, at) => {
    const block = element(`${blockTag}.unbuilt`);
    const members = items.slice(at * BLOCK_ROWS, (at + 1) * BLOCK_ROWS);
    block.style.setProperty("--rows", String(members.length));
    blockBuilders.set(block, () => {
      if (block.childElementCount) return;
      block.classList.remove("unbuilt");
      const rows = members.map(makeRow);
      rows.forEach((row, offset) => (row.dataset.position = String(at * BLOCK_ROWS + offset)));
      block.append(...rows);
    });
    nearScreen.observe(block);
    return block;
  });
  parent.append(...blocks);

  /** @param {number} position */
  const rowAt = (position) => {
    const block = blocks[Math.floor(position / BLOCK_ROWS)];
    blockBuilders.get(block)?.();
    return block?.children[position % BLOCK_ROWS];
  };
  // With both ends built, Home and End land on real rows.
  for (const position of [0, items.length - 1, items.length - BLOCK_ROWS]) rowAt(position);
  return rowAt;
}

/**
 * @param {string} view
 * @param {string} id
 */
function rowLink(view, id) {
  const address = link(hrefOf({ view, open: id }), "Link");
  const copy = element("button", "Copy link");
  copy.addEventListener("click", async () => {
    try {
      await navigator.clipboard.writeText(/** @type {HTMLAnchorElement} */ (address).href);
      copy.textContent = "Copied";
    } catch {
      // A page that is served without TLS has no clipboard.
      copy.replaceWith(address);
      address.focus();
    }
  });
  return element("p.actions", withAttributes(copy, { "aria-live": "polite" }));
}

/**
 * Rows that open one at a time. The open one is part of the address.
 * @template {{id: string}} T
 * @param {string} view
 * @param {T[]} items
 * @param {(item: T) => Child[]} heading
 * @param {(item: T) => Child[]} detail
 */
export function disclosureList(view, items, heading, detail) {
  /** @param {T} item */
  const makeRow = (item) => {
    const summary = element("summary", ...heading(item));
    const row = element("details", summary);
    summary.addEventListener("click", (event) => {
      event.preventDefault();
      const isSelecting =
        event.detail > 0 && !getSelection()?.isCollapsed && getSelection()?.containsNode(summary, true);
      if (isSelecting) return;
      // Closing a row further up must not pull this one from under the pointer.
      const before = summary.getBoundingClientRect().top;
      go({ open: row.hasAttribute("open") ? "" : item.id });
      scrollBy(0, summary.getBoundingClientRect().top - before);
    });
    return row;
  };
  const list = element("div.rows");
  const rowAt = appendLazily(items, makeRow, list, "div");

  /** @param {string} id */
  const openRow = (id) => {
    list.querySelector("details[open]")?.removeAttribute("open");
    const position = items.findIndex((item) => item.id === id);
    const row = rowAt(position);
    if (row?.childElementCount === 1) row.append(element("div.detail", ...detail(items[position]), rowLink(view, id)));
    row?.setAttribute("open", "");
    return row;
  };
  return { list, rowAt, openRow };
}

// Making elements and phrases.

/** @typedef {Node | string} Child */

/** @param {string} selector */
export const one = (selector) => /** @type {HTMLElement} */ (document.querySelector(selector));

/**
 * Strings become text nodes, never markup.
 * @param {string} name A tag, or `tag.class`.
 * @param {...Child} children
 */
export function element(name, ...children) {
  const [tag, ...classes] = name.split(".");
  const made = document.createElement(tag);
  if (classes.length) made.className = classes.join(" ");
  made.append(...children);
  return made;
}

/**
 * @param {HTMLElement} made
 * @param {Record<string, string>} attributes
 */
export function withAttributes(made, attributes) {
  for (const [name, value] of Object.entries(attributes)) made.setAttribute(name, value);
  return made;
}

/**
 * @param {string} href
 * @param {...Child} children
 */
export const link = (href, ...children) => withAttributes(element("a", ...children), { href });

/**
 * Real spaces, and not only margins, keep words apart when they are copied or read aloud.
 * @param {Child[]} children Empty strings are left out.
 */
export const spaced = (children, gap = " ") =>
  children.filter((child) => child !== "").flatMap((child, at) => (at ? [gap, child] : [child]));

/** @param {string} text With `code` in backticks. */
export const prose = (text) => text.split(/`([^`]*)`/).map((part, at) => (at % 2 ? element("code", part) : part));

const NUMBERS = new Intl.NumberFormat("en");

/** @param {number} value */
export const figure = (value) => NUMBERS.format(value);

/**
 * @param {number} count
 * @param {string} noun
 */
export const plural = (count, noun) => (count === 1 ? noun : noun + (noun.endsWith("ch") ? "es" : "s"));

/**
 * @param {number} count
 * @param {string} noun
 */
export const counted = (count, noun) => `${figure(count)} ${plural(count, noun)}`;

/**
 * A state in words. Its class adds a colour and a sign.
 * @param {string} tone
 * @param {string} words
 */
export const badge = (tone, words) => element(`span.badge.${tone}`, words);

/**
 * A number that leads to what it counts. Zero leads nowhere.
 * @param {number} count
 * @param {string} href
 * @param {string} meaning What is counted, for those who hear the link without its column.
 */
export function countCell(count, href, meaning) {
  if (!count) return element("td.zero", "0");
  return element("td", withAttributes(link(href, figure(count)), { "aria-label": `${figure(count)} ${meaning}` }));
}

/**
 * @param {[tone: string, count: number][]} parts
 * @param {number} whole
 */
export function stackedBar(parts, whole) {
  const segments = parts
    .filter(([, count]) => count > 0)
    .map(([tone, count]) => {
      const segment = element(`span.fill.${tone}`);
      segment.style.width = `${(100 * count) / whole}%`;
      return segment;
    });
  return element("td.bar", element("div", ...segments));
}

// Source and diffs. Line numbers and notes cannot be selected, so what is copied is the code alone.

/** @import {Hunk, Line, Listing} from "./data.js" */
/** @import {Child} from "./dom.js" */
import { element, prose, withAttributes } from "./dom.js";

/**
 * @param {string} name
 * @param {number | null} number
 * @param {Child[]} text
 */
const codeLine = (name, number, text) =>
  withAttributes(element(name, ...text, "\n"), { "data-number": String(number ?? "") });

/**
 * @param {string} path
 * @param {HTMLElement[]} lines
 */
const codeFrame = (path, lines) => element("figure", element("figcaption", path), element("pre", ...lines));

/**
 * @param {Line} line
 * @param {Line | undefined} previous
 */
function annotatedLine([number, parts, notes], previous) {
  const text = parts.map((part, at) => (at % 2 && part ? element("mark", part) : part));
  const line = codeLine("span.line", number, text);
  line.classList.toggle("after-gap", previous !== undefined && previous[0] + 1 < number);
  return [line, ...notes.map((note) => element("span.label", ...prose(note)))];
}

/** @param {Listing} listing */
export const listingFigure = ({ path, lines }) =>
  codeFrame(
    path,
    lines.flatMap((line, at) => annotatedLine(line, lines[at - 1])),
  );

/** @type {Record<string, string>} */
const TAG_OF_SIGN = { "+": "ins", "-": "del", " ": "span" };

/** @param {Hunk} hunk */
export const hunkFigure = ({ path, lines }) =>
  codeFrame(
    path,
    lines.map(([number, text]) => codeLine(`${TAG_OF_SIGN[text[0]]}.line`, number, [text])),
  );

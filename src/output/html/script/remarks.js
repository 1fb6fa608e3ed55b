// What hid sizes from the run, and the files that it skipped.

import { report } from "./data.js";
import { element, prose } from "./dom.js";

/**
 * @param {string} title
 * @param {string[]} lines
 */
export function remarksCard(title, lines) {
  const list = element("ul");
  for (const line of lines) list.append(element("li", ...prose(line)));
  return lines.length ? element("section.card.remarks", element("h2", title), list) : "";
}

export const remarksView = () => ({
  content: [remarksCard("Remarks on the whole run", report.remarks), remarksCard("Skipped files", report.skipped)],
});

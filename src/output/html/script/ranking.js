// Folders and files, ranked by what is left to do in them.

/** @import {Address} from "./address.js" */
/** @import {Selected} from "./filters.js" */
/** @import {View} from "./list.js" */
/** @import {Branch, Tally} from "./tree.js" */
import { hrefOf, hrefTo } from "./address.js";
import { listHeading, sortedBy } from "./controls.js";
import { report } from "./data.js";
import { countCell, counted, element, link, withAttributes } from "./dom.js";
import { appendLazily } from "./list.js";
import { buildTree } from "./tree.js";

/** @type {{key: keyof Tally, label: string, view: string, filters: Address}[]} */
const ALL_COLUMNS = [
  { key: "error", label: "Errors", view: "findings", filters: { level: "error" } },
  { key: "warning", label: "Warnings", view: "findings", filters: { level: "warning" } },
  { key: "too-large", label: "Too large", view: "launches", filters: { state: "too-large" } },
  { key: "unchecked", label: "Not checked", view: "launches", filters: { state: "unchecked" } },
  { key: "unpaired", label: "No partner", view: "pairs", filters: { state: "unpaired" } },
  { key: "launches", label: "Launches", view: "launches", filters: {} },
];
const COLUMNS = ALL_COLUMNS.filter(({ view }) => view !== "pairs" || report.pairs);

/**
 * A launch that is too large mostly has a finding too, so it counts only where the findings do not cover it.
 * @param {Tally} tally
 */
export const workLeft = (tally) =>
  Math.max(tally.error + tally.warning, tally["too-large"]) + tally.unchecked + tally.unpaired;

/**
 * An error is proven on every device, so it comes before any amount of other work.
 * @param {Branch[]} branches
 */
export const mostLeftFirst = (branches) =>
  branches.toSorted((a, b) => b.tally.error - a.tally.error || workLeft(b.tally) - workLeft(a.tally));

/**
 * A folder leads to its own overview, and a file to the list that says the most about it.
 * @param {Address} address
 * @param {Branch} branch
 */
export function branchHref(address, { path, children, tally }) {
  const fileView = tally.error + tally.warning + tally.note ? "findings" : "launches";
  return hrefTo(address, children.length ? "overview" : fileView, { path });
}

/**
 * @param {Address} address
 * @param {Branch} branch
 */
export function rankingRow(address, branch) {
  const { path, children, tally } = branch;
  const cut = path.lastIndexOf("/") + 1;
  const name = [element("span.aside", path.slice(0, cut)), element("wbr"), path.slice(cut), children.length ? "/" : ""];
  const cells = COLUMNS.map(({ key, label, view, filters }) =>
    countCell(tally[key], hrefTo(address, view, { ...filters, path }), `${label.toLowerCase()} in ${path}`),
  );
  return element(
    "tr",
    withAttributes(element("th", link(branchHref(address, branch), ...name)), { scope: "row" }),
    ...cells,
  );
}

/**
 * @param {string} noun
 * @param {(key: string, label: string) => HTMLElement} heading
 */
export function rankingTable(noun, heading = (_, label) => element("th", label)) {
  const headings = [heading("name", noun), ...COLUMNS.map(({ key, label }) => heading(key, label))];
  const table = element("table.ranking", element("thead", element("tr", ...headings)));
  table.style.setProperty("--columns", String(COLUMNS.length));
  return table;
}

/**
 * @param {Address} address
 * @param {Selected} selected
 * @returns {View}
 */
export function rankingView(address, selected) {
  const tree = buildTree(address, selected);
  const [noun, title, all] =
    address.view === "files" ? ["file", "File", tree.files] : ["folder", "Folder", tree.folders];
  const column = COLUMNS.find(({ key }) => key === address.sort);
  let ranked = mostLeftFirst(all);
  if (column) ranked = sortedBy(ranked, ({ tally }) => -tally[column.key]);
  if (address.sort === "name") ranked = sortedBy(ranked, ({ path }) => path);

  const table = rankingTable(title, (key, label) => {
    const isChosen = key === address.sort;
    const sorter = withAttributes(link(hrefOf({ ...address, sort: isChosen ? "" : key }), label), {
      id: `sort-${key}`,
    });
    const direction = key === "name" ? "ascending" : "descending";
    return withAttributes(element("th", sorter), isChosen ? { "aria-sort": direction } : {});
  });
  const rowAt = appendLazily(ranked, (branch) => rankingRow(address, branch), table, "tbody");
  const summary = `${counted(ranked.length, noun)} with launches or findings`;
  const hint = element(
    "p.aside",
    column || address.sort === "name" ? "" : "Most left to do first. A heading sorts by its column.",
  );
  const body = ranked.length ? element("div.card", table) : element("p.empty", "Nothing matches these filters.");
  return { content: [element("div.controls", listHeading(address, summary), hint), body], summary, rowAt };
}

// The first screen: where the project stands, and where the work lies.

/** @import {Address} from "./address.js" */
/** @import {Child} from "./dom.js" */
/** @import {Selected} from "./filters.js" */
/** @import {View} from "./list.js" */
/** @import {Branch} from "./tree.js" */
import { hrefTo } from "./address.js";
import { deviceChart, ruleChart, sizeChart } from "./charts.js";
import { report } from "./data.js";
import { counted, element, figure, link, plural, spaced, withAttributes } from "./dom.js";
import { TILE_STATES, drawMap } from "./map.js";
import { mostLeftFirst, rankingRow, rankingTable, workLeft } from "./ranking.js";
import { remarksCard } from "./remarks.js";
import { LAUNCH_STATES, PAIR_STATES, SEVERITIES, devicePosition, launchState, pairState } from "./states.js";
import { buildTree } from "./tree.js";

const RANKED_ROWS = 6;

/**
 * @param {string} title
 * @param {Child[]} aside
 * @param {...Child} content
 */
const card = (title, aside, ...content) =>
  element("section.card", element("div.card-head", element("h2", title), " ", ...aside), ...content);

/**
 * @param {string} tone
 * @param {number} count
 * @param {string} words
 * @param {string} href
 */
function stat(tone, count, words, href) {
  const content = [element("strong", figure(count)), " ", element("span", words)];
  return count
    ? withAttributes(link(href, ...content), { class: `stat ${tone}` })
    : element("span.stat.zero", ...content);
}

/**
 * @param {string} title
 * @param {HTMLElement[]} stats
 */
const statsCard = (title, stats) => card(title, [], element("div.stats", ...spaced(stats)));

/**
 * @param {Address} address
 * @param {Selected} selected
 */
function totals(address, { findings, launches, pairs }) {
  /** @type {(view: string, words: Record<string, string>, states: string[]) => HTMLElement[]} */
  const byState = (view, words, states) =>
    Object.entries(words).map(([state, name]) =>
      stat(state, states.filter((it) => it === state).length, name, hrefTo(address, view, { state })),
    );
  const levels = SEVERITIES.map((level) => {
    const count = findings.filter(({ severity }) => severity === level).length;
    return stat(level, count, plural(count, level), hrefTo(address, "findings", { level }));
  });
  const fixable = findings.filter(({ fix }) => fix).length;
  if (fixable) levels.push(stat("fixable", fixable, "with a fix", hrefTo(address, "findings", { fix: "yes" })));
  const device = devicePosition(address.device);
  const launchStats = byState(
    "launches",
    { ...LAUNCH_STATES, fits: "fit" },
    launches.map((it) => launchState(it, device)),
  );
  const pairWords = { ...PAIR_STATES, differs: "differ", harmless: "differ harmlessly" };

  return element(
    "div.totals",
    report.pairs ? statsCard("Pairs", byState("pairs", pairWords, pairs.map(pairState))) : "",
    statsCard("Findings", levels),
    statsCard(device < 0 ? "Launches, on their worst device" : `Launches on ${address.device}`, launchStats),
  );
}

/**
 * @param {Address} address
 * @param {Branch} base
 */
function mapCard(address, base) {
  const steps = base.path.split("/").filter(Boolean);
  const trail = [report.project, ...steps].map((name, depth) => {
    const path = (base.path.startsWith("/") && depth ? "/" : "") + steps.slice(0, depth).join("/");
    return link(hrefTo(address, "overview", { path }), name);
  });
  const keys = Object.entries(TILE_STATES).map(([state, words]) =>
    element("span", element(`span.swatch.tile.${state}`), words),
  );
  const map = withAttributes(element("div.map"), {
    role: "img",
    "aria-label": "Folders and files, sized by their launches",
  });
  const legend = element("p.legend", ...spaced(keys));
  return { map, made: card("Map, sized by launches", [element("span.trail", ...spaced(trail, " / "))], map, legend) };
}

/**
 * @param {Address} address
 * @param {"Folder" | "File"} noun
 * @param {Branch[]} branches
 */
function rankingCard(address, noun, branches) {
  if (!branches.length) return "";
  const worst = mostLeftFirst(branches)
    .filter(({ tally }) => workLeft(tally))
    .slice(0, RANKED_ROWS);
  const table = rankingTable(noun);
  table.append(element("tbody", ...worst.map((branch) => rankingRow(address, branch))));
  const all = link(hrefTo(address, `${noun.toLowerCase()}s`), `See ${counted(branches.length, noun.toLowerCase())}`);
  return card(`${noun}s with the most left`, [all], worst.length ? table : element("p.aside", "Nothing is left."));
}

/**
 * @param {Address} address
 * @param {Selected} selected
 * @returns {View}
 */
export function overviewView(address, selected) {
  const { launches, findings } = selected;
  const summary = `${counted(launches.length, "launch")}, ${counted(findings.length, "finding")}`;
  if (!launches.length && !findings.length) {
    const filtered = ["Nothing matches these filters. ", link("#overview", "Clear filters")];
    const words =
      report.launches.length + report.findings.length ? filtered : ["No launches were found in these files."];
    return { content: [element("p.empty", ...words)], summary };
  }
  const { base, folders, files } = buildTree(address, selected);
  const { map, made } = mapCard(address, base);
  const content = [
    totals(address, selected),
    launches.length ? element("div.columns.with-map", card("Devices", [], deviceChart(address, launches)), made) : "",
    element("div.columns", rankingCard(address, "Folder", folders), rankingCard(address, "File", files)),
    remarksCard("Remarks on the whole run", report.remarks),
    element(
      "div.columns",
      findings.length ? card("Findings by rule", [], ruleChart(address, findings)) : "",
      launches.length ? card("Largest group of each launch", [], sizeChart(address, launches)) : "",
    ),
  ];
  return { content, summary, layOut: () => drawMap(map, address, base) };
}

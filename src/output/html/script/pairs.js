// The list of pairs: each launch of the original beside its port.

/** @import {Address} from "./address.js" */
/** @import {Difference, Pair, Site} from "./data.js" */
/** @import {Child} from "./dom.js" */
/** @import {Selected} from "./filters.js" */
import { listingFigure } from "./code.js";
import { listView } from "./controls.js";
import { report, sidesOf, where } from "./data.js";
import { badge, counted, element, figure, prose, spaced } from "./dom.js";
import { siteName } from "./launches.js";
import { PAIR_STATES, notCompared, pairState } from "./states.js";

/** @param {Pair} pair */
function pairHeading(pair) {
  const state = pairState(pair);
  const names = [...new Set(sidesOf(pair).map(siteName))].map((name) => element("code.name", name));
  const alone = pair.original ? " has no partner in the port" : " has no partner in the original";
  const missing = notCompared(pair);
  const isUnsized = sidesOf(pair).some(({ max }) => max === null);
  const places = sidesOf(pair).map((side) => element("span.where", where(side)));
  const text = element(
    "span.text",
    element("span.title", ...spaced(names, " → "), state === "unpaired" ? alone : ""),
    ...pair.differences.map(({ message }) => element("span.title", ...prose(message))),
    missing.length ? element("span.title", `not compared: ${missing.join(", ")}`) : "",
    element(
      "span.facts",
      ...spaced(places, " → "),
      ...(isUnsized ? [" · ", element("span.tag.unchecked", "size unknown")] : []),
    ),
  );
  return [element("span.state", badge(state, PAIR_STATES[state])), " ", text];
}

/**
 * @param {Child[]} original
 * @param {Child[]} port
 */
const sideBySide = (original, port) =>
  element(
    "div.sides",
    element("div", element("h4", "Original"), ...original),
    element("div", element("h4", "Port"), ...port),
  );

/** @param {Site} site */
const siteDetail = (site) => [
  ...site.code.map(listingFigure),
  element("p", ...prose(`${site.api}, ${site.size}`)),
  site.unread === null ? "" : element("p", badge("unchecked", "kernel not read"), " ", ...prose(site.unread)),
];

/** @param {Site | null} likeliest */
function missingSide(likeliest) {
  if (!likeliest) return [element("p.aside", "No partner was found.")];
  return [
    ...siteDetail(likeliest),
    element("p.aside", "Not paired, but ", element("code", siteName(likeliest)), " is the most like it."),
  ];
}

/** @param {Difference} difference */
const differenceSection = ({ rule, severity, message, original, port }) => [
  element("h3", badge(severity, severity), " ", ...prose(message), " ", element("span.aside", rule)),
  sideBySide(original.map(listingFigure), port.map(listingFigure)),
];

/** @param {Pair} pair */
function pairDetail({ original, port, repeats, likeliest, differences }) {
  const [left, right] = [original, port].map((site) => (site ? siteDetail(site) : missingSide(likeliest)));
  if (repeats.length) {
    left.push(
      element("p.aside", "The port also stands for:"),
      ...repeats.flatMap(({ code }) => code).map(listingFigure),
    );
  }
  const heading = differences.length ? element("h3", "The two launches") : "";
  return [...differences.flatMap(differenceSection), heading, sideBySide(left, right)];
}

/** @param {Pair[]} pairs */
function countPairs(pairs) {
  const alone = pairs.filter((pair) => pairState(pair) === "unpaired").length;
  const parts = [
    alone && alone === pairs.length ? "" : counted(pairs.length - alone, "pair"),
    alone ? `${figure(alone)} with no partner` : "",
  ];
  return parts.filter(Boolean).join(", ");
}

/**
 * @param {Address} address
 * @param {Selected} selected
 */
export function pairsView(address, { pairs }) {
  const worstFirst = Object.keys(PAIR_STATES);
  return listView(address, pairs, {
    noun: "pair",
    count: countPairs,
    all: report.pairs ?? [],
    facets: [
      { name: "state", label: "State", valuesOf: (it) => [pairState(it)], words: PAIR_STATES },
      { name: "rule", label: "Difference", valuesOf: (it) => it.differences.map(({ rule }) => rule) },
      { name: "uncompared", label: "Not compared", valuesOf: notCompared },
      {
        name: "alone",
        label: "Alone in",
        valuesOf: (it) => (it.original && it.port ? [] : [it.port ? "port" : "original"]),
      },
    ],
    orders: {
      state: { label: "worst first", key: (it) => worstFirst.indexOf(pairState(it)) },
      file: { label: "file", key: (it) => sidesOf(it)[0].path },
      kernel: { label: "kernel", key: (it) => siteName(sidesOf(it)[0]).toLowerCase() },
    },
    heading: pairHeading,
    detail: pairDetail,
  });
}

// The list of findings.

/** @import {Address} from "./address.js" */
/** @import {Finding, Patch} from "./data.js" */
/** @import {Selected} from "./filters.js" */
import { hunkFigure, listingFigure } from "./code.js";
import { listView } from "./controls.js";
import { report, where } from "./data.js";
import { badge, element, prose, spaced } from "./dom.js";
import { SEVERITIES } from "./states.js";

/** @param {Finding} finding */
function findingHeading({ severity, message, rule, fix, ...place }) {
  const facts = [element("span.where", where(place)), rule, fix ? element("span.tag", "has a fix") : ""];
  const text = element(
    "span.text",
    element("span.title", ...prose(message)),
    element("span.facts", ...spaced(facts, " · ")),
  );
  return [element("span.state", badge(severity, severity)), " ", text];
}

/** @param {Patch} fix */
function fixSection({ title, safe, hunks }) {
  const how = safe
    ? "`--fix` applies it."
    : "`--fix --unsafe-fixes` applies it. Read it first: it may change behaviour.";
  return [element("h3", ...prose(`Fix: ${title}`)), ...hunks.map(hunkFigure), element("p.aside", ...prose(how))];
}

/** @param {Finding} finding */
function findingDetail({ rule, code, help, devices, fix }) {
  const about = `${report.rules[rule].code}: ${report.rules[rule].summary}. \`launchlint explain ${rule}\` says more.`;
  return [
    ...code.map(listingFigure),
    devices.length ? element("p", element("strong", "Breaks on:"), ` ${devices.join(", ")}`) : "",
    help ? element("p", element("strong", "Help:"), " ", ...prose(help)) : "",
    ...(fix ? fixSection(fix) : []),
    element("p.aside", ...prose(about)),
  ];
}

/**
 * @param {Address} address
 * @param {Selected} selected
 */
export const findingsView = (address, { findings }) =>
  listView(address, findings, {
    noun: "finding",
    all: report.findings,
    facets: [
      {
        name: "level",
        label: "Level",
        valuesOf: (it) => [it.severity],
        words: Object.fromEntries(SEVERITIES.map((it) => [it, it])),
      },
      { name: "rule", label: "Rule", valuesOf: (it) => [it.rule] },
      {
        name: "fix",
        label: "Fix",
        valuesOf: (it) => [it.fix ? "yes" : "no"],
        words: { yes: "has a fix", no: "has none" },
      },
    ],
    orders: {
      level: { label: "worst first", key: (it) => SEVERITIES.indexOf(it.severity) },
      file: { label: "file", key: (it) => it.path },
      rule: { label: "rule", key: (it) => it.rule },
    },
    heading: findingHeading,
    detail: findingDetail,
  });

// The list of launches.

/** @import {Address} from "./address.js" */
/** @import {Launch, Site} from "./data.js" */
/** @import {Selected} from "./filters.js" */
import { hrefOf } from "./address.js";
import { listingFigure } from "./code.js";
import { listView } from "./controls.js";
import { report, where } from "./data.js";
import { badge, counted, element, link, prose, spaced } from "./dom.js";
import {
  LAUNCH_STATES,
  SEVERITIES,
  SIZE_BANDS,
  devicePosition,
  launchState,
  launchVerdict,
  sizeBand,
} from "./states.js";

/** @param {Site} site */
export const siteName = ({ kernel, function: host }) => kernel ?? (host ? `launch in ${host}` : "launch");

/**
 * @param {Launch} launch
 * @param {number} device
 */
function launchHeading(launch, device) {
  const levels = launch.findings.map((position) => report.findings[position].severity);
  const worst = SEVERITIES.find((severity) => levels.includes(severity));
  const verdict = launchVerdict(launch, device);
  const facts = [
    element("span.where", where(launch)),
    launch.api,
    launch.unread !== null && verdict !== "kernel not read" ? element("span.tag.unchecked", "kernel not read") : "",
    worst ? element(`span.tag.${worst}`, counted(levels.length, "finding")) : "",
  ];
  const title = element(
    "span.title",
    element("code.name", siteName(launch)),
    " ",
    element("span.size", ...prose(launch.size)),
  );
  const text = element("span.text", title, element("span.facts", ...spaced(facts, " · ")));
  return [element("span.state", badge(launchState(launch, device), verdict)), " ", text];
}

/** @param {Launch} launch */
function verdictsByDevice(launch) {
  /** @type {Map<string, {state: string, names: string[]}>} */
  const groups = new Map();
  report.devices.forEach(({ name }, device) => {
    if (launch.fits[device] === null) return;
    const verdict = launchVerdict(launch, device);
    groups.set(verdict, { state: launchState(launch, device), names: [...(groups.get(verdict)?.names ?? []), name] });
  });
  return [...groups].map(([verdict, { state, names }]) => element("p", badge(state, verdict), ` ${names.join(", ")}`));
}

/** @param {Launch} launch */
function launchDetail(launch) {
  const findings = launch.findings.map((position) => {
    const { id, severity, message } = report.findings[position];
    return element(
      "p",
      badge(severity, severity),
      " ",
      link(hrefOf({ view: "findings", open: id }), ...prose(message)),
    );
  });
  return [
    ...launch.code.map(listingFigure),
    ...verdictsByDevice(launch),
    launch.unread === null ? "" : element("p", ...prose(`Its kernel was not read to its end: ${launch.unread}`)),
    launch.shrink === null ? "" : element("p", element("strong", "A smaller group:"), " ", ...prose(launch.shrink)),
    ...(findings.length ? [element("h3", "Findings"), ...findings] : []),
    ...(launch.trail.length ? [element("h3", "Where its size comes from"), ...launch.trail.map(listingFigure)] : []),
  ];
}

/**
 * @param {Address} address
 * @param {Selected} selected
 */
export function launchesView(address, { launches }) {
  const device = devicePosition(address.device);
  const worstFirst = Object.keys(LAUNCH_STATES);
  const bands = Object.fromEntries(SIZE_BANDS.map(({ name }) => [name, name]));
  return listView(address, launches, {
    noun: "launch",
    all: report.launches,
    facets: [
      { name: "state", label: "State", valuesOf: (it) => [launchState(it, device)], words: LAUNCH_STATES },
      { name: "size", label: "Size", valuesOf: (it) => [sizeBand(it)], words: bands },
      { name: "api", label: "Dialect", valuesOf: (it) => [it.api] },
    ],
    orders: {
      state: { label: "worst first", key: (it) => worstFirst.indexOf(launchState(it, device)) },
      file: { label: "file", key: (it) => it.path },
      kernel: { label: "kernel", key: (it) => siteName(it).toLowerCase() },
      size: { label: "largest first", key: (it) => -(it.max ?? 0) },
    },
    heading: (launch) => launchHeading(launch, device),
    detail: launchDetail,
  });
}

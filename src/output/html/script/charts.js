// The overview's tables with bars: by device, by group size and by rule.

/** @import {Address} from "./address.js" */
/** @import {Finding, Launch} from "./data.js" */
/** @import {LaunchState} from "./states.js" */
import { hrefTo } from "./address.js";
import { report } from "./data.js";
import { countCell, element, link, stackedBar, withAttributes } from "./dom.js";
import { LAUNCH_STATES, SEVERITIES, SIZE_BANDS, devicePosition, launchState, sizeBand } from "./states.js";

/** @type {LaunchState[]} */
const BAR_ORDER = ["fits", "too-large", "unchecked"];

/**
 * @param {Launch[]} launches
 * @param {number} device
 * @returns {[LaunchState, number][]}
 */
function countsByState(launches, device) {
  const counts = { fits: 0, "too-large": 0, unchecked: 0 };
  for (const launch of launches) counts[launchState(launch, device)] += 1;
  return BAR_ORDER.map((state) => [state, counts[state]]);
}

/**
 * @param {Address} address
 * @param {Launch[]} launches
 */
export function deviceChart(address, launches) {
  const chosen = devicePosition(address.device);
  const rows = report.devices.flatMap(({ name, description, limit }, device) => {
    const targeted = launches.filter(({ fits }) => fits[device] !== null);
    if (!targeted.length || (chosen >= 0 && chosen !== device)) return [];
    const counts = countsByState(targeted, device);
    const cells = counts.map(([state, count]) =>
      countCell(count, hrefTo(address, "launches", { device: name, state }), `${LAUNCH_STATES[state]} on ${name}`),
    );
    const heading = element("th", link(hrefTo(address, "overview", { device: name }), name));
    withAttributes(heading, { scope: "row", title: `${description || name}: groups of up to ${limit}` });
    return [element("tr", heading, stackedBar(counts, targeted.length), ...cells)];
  });
  const headings = BAR_ORDER.map((state) => element("th", element(`span.swatch.fill.${state}`), LAUNCH_STATES[state]));
  const head = element("thead", element("tr", element("th", "Device"), element("td.bar"), ...headings));
  return element("table.chart.devices", head, element("tbody", ...rows));
}

/**
 * @param {Address} address
 * @param {Launch[]} launches
 */
export function sizeChart(address, launches) {
  const device = devicePosition(address.device);
  const names = launches.map(sizeBand);
  const bands = SIZE_BANDS.map((band) => ({ ...band, members: launches.filter((_, at) => names[at] === band.name) }));
  const fullest = Math.max(...bands.map(({ members }) => members.length));
  const rows = bands.flatMap(({ name, top, members }) => {
    const count = countCell(members.length, hrefTo(address, "launches", { size: name }), `of size ${name}`);
    const row = element("tr", element("th", name), stackedBar(countsByState(members, device), fullest), count);
    const limited = report.devices.filter(({ limit }, at) => limit === top && [-1, at].includes(device));
    const limit = withAttributes(element("td.limit", `limit of ${limited.map((it) => it.name).join(", ")}`), {
      colspan: "3",
    });
    return limited.length ? [row, element("tr", limit)] : [row];
  });
  return element("table.chart", element("tbody", ...rows));
}

/**
 * @param {Address} address
 * @param {Finding[]} findings
 */
export function ruleChart(address, findings) {
  const groups = Object.keys(report.rules).map((rule) => ({
    rule,
    members: findings.filter((it) => it.rule === rule),
  }));
  const found = groups.filter(({ members }) => members.length).toSorted((a, b) => b.members.length - a.members.length);
  const rows = found.map(({ rule, members }) => {
    /** @type {[string, number][]} */
    const levels = SEVERITIES.map((level) => [level, members.filter(({ severity }) => severity === level).length]);
    const heading = withAttributes(element("th", rule), { title: report.rules[rule].summary });
    const count = countCell(members.length, hrefTo(address, "findings", { rule }), `of ${rule}`);
    return element("tr", heading, stackedBar(levels, found[0].members.length), count);
  });
  return element("table.chart", element("tbody", ...rows));
}

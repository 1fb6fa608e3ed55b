// The search, the folder and the device, which narrow every view alike.

/** @import {Address} from "./address.js" */
/** @import {Finding, Launch, Listing, Pair, Site} from "./data.js" */
import { report, sidesOf } from "./data.js";
import { PAIR_STATES, devicePosition, launchVerdict, notCompared, pairState } from "./states.js";

/**
 * @typedef {{findings: Finding[], launches: Launch[], pairs: Pair[]}} Selected
 * @typedef {{words: string, code: Listing[]}} Searched
 */

/** @param {string} path As a user may type it, such as `./src/`. */
export const tidyPath = (path) =>
  path
    .trim()
    .replace(/^\.(\/|$)/, "")
    .replace(/(?<=.)\/+$/, "");

/**
 * @param {string} path
 * @param {string} within A folder or a file, from the project's root.
 */
const liesIn = (path, within) => !within || path === within || path.startsWith(`${within}/`);

/**
 * @template {object} T
 * @param {(item: T) => {words: (string | null | undefined)[], code: Listing[]}} describe
 * @returns {(item: T) => Searched}
 */
function indexedOnDemand(describe) {
  /** @type {Map<T, Searched>} */
  const known = new Map();
  return (item) => {
    let searched = known.get(item);
    if (!searched) {
      const { words, code } = describe(item);
      searched = { words: [...words, ...code.map(({ path }) => path)].join("\n").toLowerCase(), code };
      known.set(item, searched);
    }
    return searched;
  };
}

/** @param {Site} site */
const siteWords = (site) => [site.kernel, site.function, site.api, site.size];

/** @param {string} rule */
const ruleWords = (rule) => [rule, report.rules[rule]?.code];

/** The kernels that each finding is about, which its message may not name. */
const kernelsOf = new Map(report.findings.map((finding) => [finding, /** @type {(string | null)[]} */ ([])]));
for (const { kernel, findings } of report.launches) {
  for (const position of findings) kernelsOf.get(report.findings[position])?.push(kernel);
}

const searchedFinding = indexedOnDemand((/** @type {Finding} */ finding) => ({
  words: [...ruleWords(finding.rule), finding.message, finding.function, ...(kernelsOf.get(finding) ?? [])],
  code: finding.code,
}));

const searchedLaunch = indexedOnDemand((/** @type {Launch} */ launch) => ({
  words: [
    ...siteWords(launch),
    launchVerdict(launch, -1),
    ...launch.findings.flatMap((position) => ruleWords(report.findings[position].rule)),
  ],
  code: [...launch.code, ...launch.trail],
}));

const searchedPair = indexedOnDemand((/** @type {Pair} */ pair) => ({
  words: [
    ...sidesOf(pair).flatMap(siteWords),
    PAIR_STATES[pairState(pair)],
    ...notCompared(pair),
    ...pair.differences.flatMap(({ rule, message }) => [...ruleWords(rule), message]),
  ],
  code: [
    ...[...sidesOf(pair), ...pair.repeats].flatMap(({ code }) => code),
    ...pair.differences.flatMap((it) => [...it.original, ...it.port]),
  ],
}));

/**
 * `file:line` finds what marks that line. It may be pasted from a terminal, with a longer path and a column.
 * @param {string} term
 * @returns {(searched: Searched) => boolean}
 */
function termTest(term) {
  const [, file, line] = /^(.*?[^:]):(\d+)(?::\d+)?:?$/.exec(term) ?? [];
  if (!file) {
    const word = term.replace(/(?<=[^:]):$/, "");
    return ({ words }) => words.includes(word);
  }
  /** @param {string} path */
  const isFile = (path) => path.endsWith(file) || file.endsWith(`/${path}`);
  /** @param {Listing} listing */
  const marksLine = ({ path, lines }) =>
    lines.some(([number, parts]) => number === Number(line) && parts.length > 1) && isFile(path.toLowerCase());
  return ({ code }) => code.some(marksLine);
}

/**
 * @param {Address} address
 * @returns {Selected}
 */
export function select(address) {
  const within = tidyPath(address.path ?? "");
  const device = devicePosition(address.device);
  const tests = (address.q ?? "").toLowerCase().split(/\s+/).filter(Boolean).map(termTest);
  /**
   * @template T
   * @param {T[]} items
   * @param {(item: T) => Searched} searched
   */
  const search = (items, searched) => items.filter((item) => tests.every((test) => test(searched(item))));
  /** @param {Site} site */
  const holdsSite = (site) => liesIn(site.path, within) && (device < 0 || site.fits[device] !== null);
  /** @param {Finding} finding */
  const holdsFinding = ({ path, devices }) =>
    liesIn(path, within) && (device < 0 || !devices.length || devices.includes(address.device));
  return {
    findings: search(report.findings.filter(holdsFinding), searchedFinding),
    launches: search(report.launches.filter(holdsSite), searchedLaunch),
    pairs: search(
      (report.pairs ?? []).filter((pair) => sidesOf(pair).some(holdsSite)),
      searchedPair,
    ),
  };
}

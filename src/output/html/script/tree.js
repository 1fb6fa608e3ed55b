// Folders and files, each with a count of what lies in it.

/** @import {Address} from "./address.js" */
/** @import {Severity} from "./data.js" */
/** @import {Selected} from "./filters.js" */
/** @import {LaunchState} from "./states.js" */
import { sidesOf } from "./data.js";
import { tidyPath } from "./filters.js";
import { devicePosition, launchState, pairState } from "./states.js";

/**
 * @typedef {Record<Severity | LaunchState | "launches" | "unpaired" | "uncompared", number>} Tally
 * @typedef {{path: string, children: Branch[], tally: Tally}} Branch A file is one with no children.
 * @typedef {{base: Branch, folders: Branch[], files: Branch[]}} Tree
 */

/**
 * @param {string} path
 * @returns {Branch}
 */
const emptyBranch = (path) => ({
  path,
  children: [],
  tally: {
    error: 0,
    warning: 0,
    note: 0,
    "too-large": 0,
    unchecked: 0,
    fits: 0,
    launches: 0,
    unpaired: 0,
    uncompared: 0,
  },
});

/**
 * Passes through folders that hold only one other.
 * @param {Branch} branch
 * @returns {Branch}
 */
export const firstFork = (branch) =>
  branch.children.length === 1 && branch.children[0].children.length ? firstFork(branch.children[0]) : branch;

/**
 * @param {Branch} branch
 * @param {Branch} parent
 */
export const nameWithin = (branch, parent) => (parent.path ? branch.path.slice(parent.path.length + 1) : branch.path);

/** @param {string} path */
export const folderOf = (path) => path.slice(0, Math.max(path.lastIndexOf("/"), 0));

/**
 * The base is where the selection first forks, and the folders are those just below it.
 * @param {Address} address
 * @param {Selected} selected
 * @returns {Tree}
 */
export function buildTree(address, { launches, findings, pairs }) {
  const root = emptyBranch("");
  /** Each path's branch, followed by those above it. */
  const lineages = new Map([["", [root]]]);
  /**
   * @param {string} path
   * @returns {Branch[]}
   */
  const lineageOf = (path) => {
    let lineage = lineages.get(path);
    if (!lineage) {
      lineage = [emptyBranch(path), ...lineageOf(folderOf(path))];
      lineage[1].children.push(lineage[0]);
      lineages.set(path, lineage);
    }
    return lineage;
  };
  const device = devicePosition(address.device);
  for (const launch of launches) {
    const state = launchState(launch, device);
    for (const { tally } of lineageOf(launch.path)) {
      tally.launches += 1;
      tally[state] += 1;
    }
  }
  for (const { path, severity } of findings) {
    for (const { tally } of lineageOf(path)) tally[severity] += 1;
  }
  for (const pair of pairs) {
    const state = pairState(pair);
    if (state !== "unpaired" && state !== "uncompared") continue;
    // A pair's other side may lie outside the selection, and adds no branch.
    for (const { path } of sidesOf(pair)) lineages.get(path)?.forEach(({ tally }) => (tally[state] += 1));
  }
  const chosen = lineages.get(tidyPath(address.path ?? ""))?.find(({ children }) => children.length);
  const base = firstFork(chosen ?? root);
  const files = [...lineages.values()].map(([branch]) => branch).filter((it) => it !== root && !it.children.length);
  return { base, folders: base.children.filter(({ children }) => children.length).map(firstFork), files };
}

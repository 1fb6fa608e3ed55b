// The map: a tile for each folder or file, with an area that follows its launches and the look of its worst state.

/** @import {Address} from "./address.js" */
/** @import {Branch, Tally} from "./tree.js" */
import { hrefTo } from "./address.js";
import { report } from "./data.js";
import { counted, element, figure, link, withAttributes } from "./dom.js";
import { branchHref } from "./ranking.js";
import { firstFork, nameWithin } from "./tree.js";

/** @typedef {{x: number, y: number, width: number, height: number}} Box In pixels. */

export const TILE_STATES = {
  error: "errors",
  warning: "warnings or too large",
  ...(report.pairs && { unpaired: "no partner" }),
  unchecked: report.pairs ? "not checked or not compared" : "not checked",
  fits: "clean",
};

const CAPTION_HEIGHT = 20;
const LEAST_AREA = 15 * 15;
/** Below these, a folder does not show what is in it, and a tile has no name. */
const LEAST_OPENED = { width: 90, height: 64 };
const LEAST_NAMED = { width: 56, height: 20 };

/** @param {Tally} tally */
function tileState(tally) {
  if (tally.error) return "error";
  if (tally.warning || tally["too-large"]) return "warning";
  if (tally.unpaired) return "unpaired";
  return tally.unchecked || tally.uncompared ? "unchecked" : "fits";
}

/** @param {Branch} branch */
function tileTitle({ path, tally }) {
  const left = [
    tally.error && counted(tally.error, "error"),
    tally.warning && counted(tally.warning, "warning"),
    tally["too-large"] && `${figure(tally["too-large"])} too large`,
    tally.unchecked && `${figure(tally.unchecked)} not checked`,
    tally.unpaired && `${figure(tally.unpaired)} with no partner`,
    tally.uncompared && `${figure(tally.uncompared)} not fully compared`,
  ];
  return `${path}: ${[counted(tally.launches, "launch"), ...left.filter(Boolean)].join(", ")}`;
}

/**
 * A squarified treemap: a strip along the shorter side takes tiles for as long as that brings them nearer to squares.
 * @param {number[]} weights Largest first.
 * @param {Box} box
 */
function squarify(weights, { x, y, width, height }) {
  const scale = (width * height) / weights.reduce((sum, weight) => sum + weight, 0);
  const areas = weights.map((weight) => weight * scale);
  /** @type {Box[]} */
  const boxes = [];
  while (boxes.length < areas.length) {
    const [first, side, isWide] = [boxes.length, Math.min(width, height), width >= height];
    /** @type {(last: number, area: number) => number} */
    const worstRatio = (last, area) => Math.max((side / area) ** 2 * areas[first], (area / side) ** 2 / areas[last]);
    let [end, area] = [first + 1, areas[first]];
    while (end < areas.length && worstRatio(end, area + areas[end]) <= worstRatio(end - 1, area)) area += areas[end++];

    const depth = area / side;
    let along = 0;
    for (const share of areas.slice(first, end)) {
      const length = share / depth;
      boxes.push(
        isWide ? { x, y: y + along, width: depth, height: length } : { x: x + along, y, width: length, height: depth },
      );
      along += length;
    }
    if (isWide) [x, width] = [x + depth, width - depth];
    else [y, height] = [y + depth, height - depth];
  }
  return boxes;
}

/**
 * @param {Box} box
 * @param {{width: number, height: number}} least
 */
const hasRoom = (box, least) => box.width >= least.width && box.height >= least.height;

/**
 * @param {string} classes
 * @param {Box} box
 * @param {{href: string, name: string, title: string}} words
 */
function tile(classes, box, { href, name, title }) {
  const made = link(href, hasRoom(box, LEAST_NAMED) ? element("span", name) : "");
  made.style.cssText = `left:${box.x}px;top:${box.y}px;width:${box.width}px;height:${box.height}px`;
  // The rankings lead to the same places, without hundreds of stops for the Tab key.
  return withAttributes(made, { class: classes, title, tabindex: "-1" });
}

/** @param {Branch[]} branches */
const launchesIn = (branches) => branches.reduce((sum, { tally }) => sum + tally.launches, 0);

/**
 * Each branch alone, largest first. Those too small to point at are pooled, by their state.
 * @param {Branch} parent
 * @param {Box} within
 */
function tileGroups(parent, within) {
  const fewest = (LEAST_AREA * parent.tally.launches) / (within.width * within.height);
  const branches = parent.children.filter(({ tally }) => tally.launches).map(firstFork);
  const groups = Object.keys(TILE_STATES).flatMap((state) => {
    const alike = branches.filter(({ tally }) => tileState(tally) === state);
    const alone = alike.filter(({ tally }) => tally.launches >= fewest).map((branch) => [branch]);
    return [...alone, alike.filter(({ tally }) => tally.launches < fewest)];
  });
  return groups.filter((group) => group.length).toSorted((a, b) => launchesIn(b) - launchesIn(a));
}

/**
 * @param {Address} address
 * @param {Branch} parent
 * @param {Box} within
 * @returns {HTMLElement[]}
 */
function tiles(address, parent, within) {
  const groups = tileGroups(parent, within);
  return squarify(groups.map(launchesIn), within).flatMap((box, at) => {
    const [group, branch] = [groups[at], groups[at][0]];
    const [classes, isFolder] = [`tile ${tileState(branch.tally)}`, branch.children.length > 0];
    if (group.length > 1) {
      const folders = group.filter(({ children }) => children.length).length;
      const view = folders === group.length ? "folders" : "files";
      const href = hrefTo(address, view, { path: parent.path });
      const name = `${figure(group.length)} small ${folders && view === "files" ? "files and folders" : view}`;
      return [tile(classes, box, { href, name, title: `${name}: ${counted(launchesIn(group), "launch")}` })];
    }
    const name = nameWithin(branch, parent) + (isFolder ? "/" : "");
    const words = { href: branchHref(address, branch), name, title: tileTitle(branch) };
    if (!isFolder || !hasRoom(box, LEAST_OPENED)) return [tile(classes, box, words)];
    const inside = {
      x: box.x + 3,
      y: box.y + CAPTION_HEIGHT,
      width: box.width - 6,
      height: box.height - CAPTION_HEIGHT - 3,
    };
    return [tile("folder", box, words), ...tiles(address, branch, inside)];
  });
}

/**
 * @param {HTMLElement} map Already in the page, so that it has a size.
 * @param {Address} address
 * @param {Branch} base
 */
export function drawMap(map, address, base) {
  if (!map.isConnected) return;
  map.replaceChildren(...tiles(address, base, { x: 0, y: 0, width: map.clientWidth, height: map.clientHeight }));
}

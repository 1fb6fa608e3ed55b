// The map: a tile for each folder or file, with an area that follows its launches and the look of its worst state.

/** @import {Address} from "./address.js" */
/** @import {Branch, Tally} from "./tree.js" */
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
const worstTileFirst = ({ tally }) => Object.keys(TILE_STATES).indexOf(tileState(tally));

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
    for (const tile of areas.slice(first, end)) {
      const length = tile / depth;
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
 * @param {Address} address
 * @param {Branch} parent
 * @param {Box} within
 * @returns {HTMLElement[]}
 */
function tiles(address, parent, within) {
  const branches = parent.children.filter(({ tally }) => tally.launches).map(firstFork);
  branches.sort((a, b) => b.tally.launches - a.tally.launches || worstTileFirst(a) - worstTileFirst(b));
  return squarify(
    branches.map(({ tally }) => tally.launches),
    within,
  ).flatMap((box, at) => {
    const branch = branches[at];
    const isOpened = branch.children.length > 0 && hasRoom(box, LEAST_OPENED);
    const name = nameWithin(branch, parent) + (branch.children.length ? "/" : "");
    const tile = link(branchHref(address, branch), hasRoom(box, LEAST_NAMED) ? element("span", name) : "");
    tile.className = isOpened ? "folder" : `tile ${tileState(branch.tally)}`;
    tile.style.cssText = `left:${box.x}px;top:${box.y}px;width:${box.width}px;height:${box.height}px`;
    // The rankings lead to the same places, without thousands of stops for the Tab key.
    withAttributes(tile, { title: tileTitle(branch), tabindex: "-1" });
    if (!isOpened) return [tile];
    const inside = {
      x: box.x + 3,
      y: box.y + CAPTION_HEIGHT,
      width: box.width - 6,
      height: box.height - CAPTION_HEIGHT - 3,
    };
    return [tile, ...tiles(address, branch, inside)];
  });
}

/**
 * @param {HTMLElement} map Already in the page, so that it has a size.
 * @param {Address} address
 * @param {Branch} base
 */
export function drawMap(map, address, base) {
  map.replaceChildren(...tiles(address, base, { x: 0, y: 0, width: map.clientWidth, height: map.clientHeight }));
}

// What a launch or a pair comes to. Doubt never counts as clean.

/** @import {Pair, Severity, Site} from "./data.js" */
import { report } from "./data.js";

/** @type {Severity[]} */
export const SEVERITIES = ["error", "warning", "note"];

/** Worst first, here and below. */
export const LAUNCH_STATES = { "too-large": "too large", unchecked: "not checked", fits: "fits" };
export const PAIR_STATES = {
  differs: "differs",
  unpaired: "no partner",
  uncompared: "not fully compared",
  harmless: "differs harmlessly",
  same: "same",
};

/** @typedef {keyof typeof LAUNCH_STATES} LaunchState */

/**
 * The position of a device, or -1 for all of them.
 * @param {string | undefined} name
 */
export const devicePosition = (name) => report.devices.findIndex((device) => device.name === name);

/**
 * Its state on one device, or its worst on any.
 * @param {Site} launch
 * @param {number} device
 * @returns {LaunchState}
 */
export function launchState(launch, device) {
  const fits = device < 0 ? launch.fits : [launch.fits[device]];
  if (fits.includes("too-large")) return "too-large";
  const isSure = fits.includes("fits") && !fits.includes("unknown") && launch.max !== null && launch.unread === null;
  return isSure ? "fits" : "unchecked";
}

/**
 * As `launchState`, but it says what kept a launch from being checked.
 * @param {Site} launch
 * @param {number} device
 */
export function launchVerdict(launch, device) {
  const state = launchState(launch, device);
  if (state !== "unchecked") return LAUNCH_STATES[state];
  if (launch.max === null) return "size unknown";
  if (device < 0 ? launch.fits.includes("unknown") : launch.fits[device] === "unknown") return "may not fit";
  return launch.unread === null ? LAUNCH_STATES.unchecked : "kernel not read";
}

/** @param {Pair} pair */
export function notCompared(pair) {
  return pair.original && pair.port ? pair.uncompared : [];
}

/**
 * @param {Pair} pair
 * @returns {keyof typeof PAIR_STATES}
 */
export function pairState(pair) {
  if (!pair.original || !pair.port) return "unpaired";
  if (pair.differences.some(({ severity }) => severity !== "note")) return "differs";
  if (notCompared(pair).length) return "uncompared";
  return pair.differences.length ? "harmless" : "same";
}

const USUAL_SIZES = [32, 64, 128, 256, 512, 1024];
const SIZE_STEPS = [...new Set([...USUAL_SIZES, ...report.devices.map(({ limit }) => limit)])].toSorted(
  (a, b) => a - b,
);

/** Ranges of group sizes that no device's limit cuts through. */
export const SIZE_BANDS = [
  ...SIZE_STEPS.map((top, at) => ({ top, name: at ? `${SIZE_STEPS[at - 1] + 1} to ${top}` : `up to ${top}` })),
  { top: Infinity, name: `over ${SIZE_STEPS.at(-1)}` },
  { top: NaN, name: "unknown" },
];

/** @param {Site} launch */
export const sizeBand = ({ max }) => SIZE_BANDS.find(({ top }) => max !== null && max <= top)?.name ?? "unknown";

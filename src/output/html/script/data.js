// The report, as `data.rs` writes it.

/**
 * @typedef {"error" | "warning" | "note"} Severity
 * @typedef {[number: number, plainAndMarked: string[], notes: string[]]} Line
 * @typedef {{path: string, lines: Line[]}} Listing
 * @typedef {{path: string, lines: [number: number | null, signed: string][]}} Hunk
 * @typedef {{title: string, safe: boolean, hunks: Hunk[]}} Patch
 * @typedef {{path: string, line: number, function: string}} Place
 * @typedef {{name: string, description: string, limit: number}} Device
 * @typedef {Place & {api: string, kernel: string | null, size: string, max: number | null, unread: string | null,
 *   fits: ("fits" | "unknown" | "too-large" | null)[], code: Listing[]}} Site
 * @typedef {Site & {id: string, shrink: string | null, trail: Listing[], findings: number[]}} Launch
 * @typedef {Place & {id: string, rule: string, severity: Severity, message: string, help: string, devices: string[],
 *   code: Listing[], fix: Patch | null}} Finding
 * @typedef {{rule: string, severity: Severity, message: string, original: Listing[], port: Listing[]}} Difference
 * @typedef {{id: string, original: Site | null, port: Site | null, repeats: Site[], likeliest: Site | null,
 *   differences: Difference[], uncompared: string[]}} Pair
 * @typedef {{project: string, command: string, version: string, files: number, known: number, devices: Device[],
 *   rules: Record<string, {code: string, summary: string}>, launches: Launch[], findings: Finding[],
 *   pairs: Pair[] | null, remarks: string[], skipped: string[]}} Report
 */

/** @type {Report} */
export const report = JSON.parse(document.querySelector("#report")?.textContent ?? "");

/** @param {Pair} pair */
export const sidesOf = (pair) => [pair.original, pair.port].filter((side) => side !== null);

/** @param {{path: string, line: number}} place */
export const where = (place) => `${place.path}:${place.line}`;

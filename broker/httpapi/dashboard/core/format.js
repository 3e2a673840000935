/** @param {number} n */
export const number = (n) => n.toLocaleString("en");

/**
 * @param {number} n
 * @param {string} noun
 */
export const plural = (n, noun) => `${number(n)} ${noun}${n === 1 ? "" : "s"}`;

/** @param {number} n */
export function bytes(n) {
  const power = Math.min(Math.floor(Math.log2(Math.max(n, 1)) / 10), 3);
  return `${(n / 1024 ** power).toLocaleString("en", { maximumFractionDigits: 1 })} ${["B", "KiB", "MiB", "GiB"][power]}`;
}

/** @param {number} ms */
export const lasting = (ms) => (ms < 1000 ? `${Math.round(ms)} ms` : `${(ms / 1000).toFixed(1)} s`);

/**
 * Writes a time in the browser's zone, as 2030-01-31 09:00:00.
 * @param {string | number} time
 */
export function dateTime(time, withMilliseconds = false) {
  const date = new Date(time);
  const shifted = new Date(date.getTime() - date.getTimezoneOffset() * 60_000);
  if (Number.isNaN(shifted.getTime())) return `${time} ms`; // a producer may give any timestamp
  return shifted
    .toISOString()
    .replace("T", " ")
    .slice(0, withMilliseconds ? -1 : -5);
}

/**
 * Gives a time that was typed as the page shows times its zone, since the server would take it for UTC.
 * Anything else, such as 10m, stays as it is.
 * @param {string} text
 */
export function withZone(text = "") {
  const [, day, time = "00:00"] = text.trim().match(/^(\d{4}-\d\d-\d\d)(?:[ T]([\d:.]+))?$/) ?? [];
  return (day && new Date(`${day}T${time}`).toJSON()) || text.trim();
}

/**
 * Writes sorted numbers as "0–3, 7".
 * @param {number[]} numbers
 */
export function ranges(numbers) {
  const runs = [];
  for (let first = 0, last = 0; first < numbers.length; first = ++last) {
    while (numbers[last + 1] === numbers[last] + 1) last++;
    runs.push(first === last ? numbers[first] : `${numbers[first]}–${numbers[last]}`);
  }
  return runs.join(", ");
}

/**
 * Returns a test for text that holds each word of a filter, in any case.
 * @param {string} filter
 */
export function matcher(filter = "") {
  const words = filter.toLowerCase().split(/\s+/);
  return (/** @type {string} */ text) => words.every((word) => text.toLowerCase().includes(word));
}

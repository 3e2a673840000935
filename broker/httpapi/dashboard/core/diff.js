/** Beyond this many pairs of lines, the part that differs is shown as replaced whole. */
const MOST_PAIRS = 4_000_000;

/**
 * Compares two texts by line, by their longest common subsequence.
 * @param {string} before
 * @param {string} after
 * @returns {{ change: "same" | "removed" | "added", line: string }[]}
 */
export function diff(before, after) {
  const [a, b] = [before.split("\n"), after.split("\n")];
  let start = 0;
  while (start < a.length && a[start] === b[start]) start++;
  let end = 0;
  while (start + end < Math.min(a.length, b.length) && a.at(-1 - end) === b.at(-1 - end)) end++;
  return [
    ...a.slice(0, start).map(marked("same")),
    ...compare(a.slice(start, a.length - end), b.slice(start, b.length - end)),
    ...a.slice(a.length - end).map(marked("same")),
  ];
}

/** @param {"same" | "removed" | "added"} change */
const marked = (change) => (/** @type {string} */ line) => ({ change, line });

/**
 * @param {string[]} a
 * @param {string[]} b
 */
function compare(a, b) {
  if (a.length * b.length > MOST_PAIRS) return [...a.map(marked("removed")), ...b.map(marked("added"))];
  // common[i][j] is the number of lines that a from i on shares with b from j on.
  const common = Array.from({ length: a.length + 1 }, () => new Uint16Array(b.length + 1));
  for (let i = a.length - 1; i >= 0; i--) {
    for (let j = b.length - 1; j >= 0; j--) {
      common[i][j] = a[i] === b[j] ? common[i + 1][j + 1] + 1 : Math.max(common[i + 1][j], common[i][j + 1]);
    }
  }
  const lines = [];
  for (let i = 0, j = 0; i < a.length || j < b.length; ) {
    if (a[i] === b[j]) {
      lines.push(marked("same")(a[i++]));
      j++;
    } else if (j === b.length || (i < a.length && common[i + 1][j] >= common[i][j + 1])) {
      lines.push(marked("removed")(a[i++]));
    } else {
      lines.push(marked("added")(b[j++]));
    }
  }
  return lines;
}

// JSON is laid out from its own text. Parsing and printing it would round long numbers and drop repeated names.

const TOKEN = /"[^"\\]*(?:\\.[^"\\]*)*"|[{[]\s*[}\]]|[{}[\],:]|[^\s{}[\],:"]+/g;
const DEEPEST_INDENT = 40;

/**
 * Returns the pieces of a JSON text with its layout, or undefined if it is not JSON.
 * @param {string} text
 */
export function layOut(text) {
  /** @type {string[]} */
  let tokens;
  try {
    JSON.parse(text);
    tokens = text.match(TOKEN) ?? [];
  } catch {
    return undefined;
  }
  let depth = 0;
  const newLine = (/** @type {number} */ step) => {
    depth += step;
    return `\n${"  ".repeat(Math.min(depth, DEEPEST_INDENT))}`;
  };
  return tokens.map((token, i) => {
    if (token === "{" || token === "[") return { kind: "", text: token + newLine(1) };
    if (token === "}" || token === "]") return { kind: "", text: newLine(-1) + token };
    if (token === ",") return { kind: "", text: token + newLine(0) };
    if (token === ":") return { kind: "", text: ": " };
    if (token.startsWith('"')) return { kind: tokens[i + 1] === ":" ? "name" : "string", text: token };
    return { kind: /^[{[]/.test(token) ? "" : "literal", text: token };
  });
}

/**
 * Lays JSON out, and leaves other text as it is.
 * @param {string} text
 */
export const pretty = (text) =>
  layOut(text)
    ?.map((piece) => piece.text)
    .join("") ?? text;

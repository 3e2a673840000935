import { layOut } from "../core/json.js";
import { html, useMemo } from "../core/view.js";

/** Longer JSON is laid out without colours, which take an element for each piece. */
const MOST_COLOURED_PIECES = 10_000;

/**
 * Text of any length, in a box that scrolls. JSON is laid out, unless verbatim is set.
 * @param {{ text: string, label: string, verbatim?: boolean }} props
 */
export function Code({ text, label, verbatim }) {
  const content = useMemo(() => {
    const pieces = verbatim ? undefined : layOut(text);
    if (!pieces) return text;
    if (pieces.length > MOST_COLOURED_PIECES) return pieces.map((piece) => piece.text).join("");
    return pieces.map((piece) => (piece.kind ? html`<span class=${piece.kind}>${piece.text}</span>` : piece.text));
  }, [text, verbatim]);
  return html`<pre class="code" tabindex="0" role="group" aria-label=${label}>${content}</pre>`;
}

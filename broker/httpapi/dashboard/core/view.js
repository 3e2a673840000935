// Views are Preact components. A value in an html template becomes text or a property, and never markup.
// Components are placed with h, so that tsc checks their properties.

import htm from "../lib/htm.js";
import { h } from "../lib/preact.js";

export { useLayoutEffect, useMemo, useRef, useState } from "../lib/hooks.js";
export { h };
export const html = htm.bind(h);

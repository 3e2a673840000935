import { useLayoutEffect, useState } from "./view.js";

/**
 * What all views share. Change it with update.
 * @type {SharedState}
 */
export const state = { route: { path: [], query: {} }, overviewAt: 0 };

let redraw = () => {};

/** @param {Partial<SharedState>} change */
export function update(change) {
  Object.assign(state, change);
  redraw();
}

/** Draws the root component again, and with it every view, at each update. */
export function useSharedState() {
  const [, setUpdates] = useState(0);
  useLayoutEffect(() => {
    redraw = () => setUpdates((n) => n + 1);
  }, []);
}

// The hooks that the page uses.

type Effect = () => (() => void) | undefined;

export function useState<T>(initial: T | (() => T)): [T, (next: T | ((last: T) => T)) => void];
export function useRef<T>(initial: T): { current: T };
export function useMemo<T>(compute: () => T, inputs: unknown[]): T;
export function useLayoutEffect(effect: Effect, inputs: unknown[]): void;

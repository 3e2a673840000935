// One copy of the code serves both module systems, so that there is one KafsimError.
export type * from "./index.js";
export { Client, connect, explore, KafsimError, start, withCluster } from "./index.js";

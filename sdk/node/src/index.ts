/// <reference types="node" preserve="true" />
export { Client, connect } from "./client.js";
export { type Cluster, start } from "./cluster.js";
export { KafsimError } from "./error.js";
export { explore } from "./explore.js";
export type * from "./generated/models.js";
export type { ClusterOptions, ExploreOptions, StartOptions } from "./options.js";
export type { Data, NewRecord, StoredRecord } from "./records.js";
export type { SchemaReference, SchemaType, SchemaVersion } from "./registry.js";
export { type TestBody, withCluster } from "./test.js";
export type { Duration, Settings } from "./values.js";

// The Go test checks and runs this as ESM and as CommonJS.
import { type Cluster, KafsimError, type StoredRecord, start } from "kafsim";

async function main(): Promise<void> {
  let kept: Cluster;
  {
    await using kafsim = await start({ topics: ["orders"] });
    kept = kafsim;
    await kafsim.produce("orders", [{ key: "o-1", value: { total: 12 } }]);
    const records: StoredRecord[] = await kafsim.waitRecords("orders", 1, { timeout: "10s" });
    console.log(records[0]?.value);
    // @ts-expect-error: no such action
    await kafsim.addFault({ action: "drop-respones" }).catch(() => {});
  }
  console.log(await kept.health().catch((error) => error instanceof KafsimError && "stopped"));
}

void main();

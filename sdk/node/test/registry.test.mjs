import assert from "node:assert/strict";
import { test } from "node:test";
import { withCluster } from "kafsim";

const money = 'syntax = "proto3";\n\nmessage Money {\n  int64 cents = 1;\n}\n';
const payment = 'syntax = "proto3"; import "money.proto"; message Payment { Money total = 1; }';

test(
  "schemas are registered, read and deleted, and no fault hits that",
  withCluster({ args: ["--http-token=sesame"] }, async (kafsim) => {
    await kafsim.addFault({ action: "error", api: "SchemaRegistry", error: "500" });
    const [subject, type] = ["com.shop/money?", "PROTOBUF"];
    const references = [{ name: "money.proto", subject, version: 1 }];
    assert.equal(await kafsim.registerSchema(subject, money, { type }), 1);
    assert.equal(await kafsim.registerSchema("payment", payment, { type, references }), 2);
    assert.deepEqual(await kafsim.schema(subject), { subject, version: 1, id: 1, type, schema: money, references: [] });
    assert.deepEqual((await kafsim.schema("payment", 1)).references, references);

    await kafsim.registerSchema(":.dev:n", '"int"');
    await kafsim.registerSchema(":.dev:n", { type: "long" });
    await assert.rejects(kafsim.registerSchema(":.dev:n", '"string"'), {
      status: 409,
      message: /^Schema .* incompatible/,
    });

    await kafsim.deleteSchema(":.dev:n", { version: 2, permanent: true });
    await kafsim.deleteSchema("payment");
    const left = (await kafsim.schemas()).map((found) => `${found.subject} ${found.version} ${found.type}`);
    assert.deepEqual(left.sort(), [":.dev:n 1 AVRO", `${subject} 1 PROTOBUF`]);
    await kafsim.deleteSchema("payment", { permanent: true });
    await assert.rejects(kafsim.deleteSchema("payment", { permanent: true }), { status: 404 });
    assert.equal((await fetch(`${kafsim.url}/subjects`, { headers: { authorization: "Bearer sesame" } })).status, 500);
  }),
);

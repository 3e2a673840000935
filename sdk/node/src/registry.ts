import { KafsimError } from "./error.js";
import { Controls } from "./generated/controls.js";
import { segment } from "./values.js";

const pageSize = 1000;

export type SchemaType = "AVRO" | "PROTOBUF" | "JSON";

/** Another schema that a schema uses. */
export interface SchemaReference {
  /** An Avro full name, an import path or a $ref. */
  name: string;
  subject: string;
  version: number;
}

/** One version of a subject. */
export interface SchemaVersion {
  subject: string;
  version: number;
  id: number;
  type: SchemaType;
  /** The schema's text. */
  schema: string;
  references: SchemaReference[];
}

interface WireVersion extends Omit<SchemaVersion, "type" | "references"> {
  schemaType?: SchemaType;
  references?: SchemaReference[];
}

function readVersion(fields: WireVersion): SchemaVersion {
  const { subject, version, id, schemaType = "AVRO", schema, references = [] } = fields;
  return { subject, version, id, type: schemaType, schema, references };
}

/** What `kafsim schema` does, on Confluent's routes. No fault hits these calls. */
export class Registry extends Controls {
  /** Make a schema the subject's next version, unless a version has it already. It returns the schema's id. */
  async registerSchema(
    subject: string,
    schema: string | object,
    options: { type?: SchemaType | undefined; references?: readonly SchemaReference[] | undefined } = {},
  ): Promise<number> {
    const text = typeof schema === "string" ? schema : JSON.stringify(schema);
    const body = { schema: text, schemaType: options.type, references: options.references };
    return (await this.call<{ id: number }>("POST", `/subjects/${segment(subject)}/versions`, { body })).id;
  }

  /** A version of a subject, by default the latest. */
  async schema(subject: string, version?: number): Promise<SchemaVersion> {
    const path = `/subjects/${segment(subject)}/versions/${segment(version ?? "latest")}`;
    return readVersion(await this.call("GET", path));
  }

  /** Every version of every subject, in every context. */
  async schemas(): Promise<SchemaVersion[]> {
    const versions: SchemaVersion[] = [];
    let page: WireVersion[];
    do {
      const query = { subjectPrefix: ":*:", offset: versions.length, limit: pageSize };
      page = await this.call("GET", "/schemas", { query });
      versions.push(...page.map(readVersion));
    } while (page.length === pageSize);
    return versions;
  }

  /** Delete a subject, or one of its versions. Unless that is permanent, its records can still be decoded. */
  async deleteSchema(
    subject: string,
    options: { version?: number | undefined; permanent?: boolean | undefined } = {},
  ): Promise<void> {
    const { version, permanent } = options;
    const path = `/subjects/${segment(subject)}${version === undefined ? "" : `/versions/${segment(version)}`}`;
    try {
      await this.call("DELETE", path);
    } catch (error) {
      // It may be soft-deleted already.
      if (!(permanent && error instanceof KafsimError && error.status === 404)) throw error;
    }
    if (permanent) await this.call("DELETE", path, { query: { permanent } });
  }
}

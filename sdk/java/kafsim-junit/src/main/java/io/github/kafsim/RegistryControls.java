package io.github.kafsim;

import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.Map;

/** The methods of {@link Kafsim} that do what {@code kafsim schema} does, on Confluent's routes. No fault hits them. */
public abstract class RegistryControls extends Controls {
  private static final int PAGE = 1000;

  RegistryControls() {}

  /** Makes a schema the subject's next version, unless a version has it already, and returns its id. */
  public int registerSchema(String subject, SchemaType type, String schema, SchemaReference... references) {
    Request request = new Request("POST", "/subjects/{subject}/versions").path("subject", subject).body("schema", schema)
        .body("schemaType", type.name()).body("references", Arrays.stream(references).map(SchemaReference::fields).toList());
    return Wire.asInt(((Map<?, ?>) call(request)).get("id"));
  }

  /** Returns the latest version of a subject. */
  public SchemaVersion schema(String subject) {
    return SchemaVersion.read(call(ofVersion("GET", subject, "latest")));
  }

  /** Returns a version of a subject. */
  public SchemaVersion schema(String subject, int version) {
    return SchemaVersion.read(call(ofVersion("GET", subject, version)));
  }

  /** Returns every version of every subject, in every context. */
  public List<SchemaVersion> schemas() {
    List<SchemaVersion> versions = new ArrayList<>();
    List<SchemaVersion> page;
    do {
      Request request = new Request("GET", "/schemas").query("subjectPrefix", ":*:").query("offset", versions.size()).query("limit", PAGE);
      page = Wire.asList(call(request), SchemaVersion::read);
      versions.addAll(page);
    } while (page.size() == PAGE);
    return List.copyOf(versions);
  }

  /** Deletes a subject. Unless that is permanent, its records can still be decoded. */
  public void deleteSchema(String subject, boolean permanent) {
    delete(new Request("DELETE", "/subjects/{subject}").path("subject", subject), permanent);
  }

  /** Deletes one version of a subject. */
  public void deleteSchema(String subject, int version, boolean permanent) {
    delete(ofVersion("DELETE", subject, version), permanent);
  }

  private void delete(Request request, boolean permanent) {
    try {
      call(request);
    } catch (KafsimException e) {
      if (!permanent || e.status() != 404) { // it may be soft-deleted already
        throw e;
      }
    }
    if (permanent) {
      call(request.query("permanent", true));
    }
  }

  private static Request ofVersion(String method, String subject, Object version) {
    return new Request(method, "/subjects/{subject}/versions/{version}").path("subject", subject).path("version", version);
  }
}

package io.github.kafsim;

import static io.github.kafsim.Support.refused;
import static org.junit.jupiter.api.Assertions.assertEquals;

import java.util.List;
import org.junit.jupiter.api.Test;

@KafsimTest(args = "--http-token=sesame")
class RegistryTest {
  private static final String SUBJECT = "com.shop/money?";
  private static final String MONEY = "syntax = \"proto3\";\n\nmessage Money {\n  int64 cents = 1;\n}\n";
  private static final String PAYMENT = "syntax = \"proto3\"; import \"money.proto\"; message Payment { Money total = 1; }";

  @Test
  void schemasAreRegisteredReadAndDeletedAndNoFaultHitsThat(Kafsim kafsim) {
    kafsim.addFault(FaultAction.ERROR, fault -> fault.api("SchemaRegistry").error("500"));
    SchemaReference reference = new SchemaReference("money.proto", SUBJECT, 1);
    assertEquals(1, kafsim.registerSchema(SUBJECT, SchemaType.PROTOBUF, MONEY));
    assertEquals(2, kafsim.registerSchema("payment", SchemaType.PROTOBUF, PAYMENT, reference));
    assertEquals(new SchemaVersion(SUBJECT, 1, 1, SchemaType.PROTOBUF, MONEY, List.of()), kafsim.schema(SUBJECT));
    assertEquals(List.of(reference), kafsim.schema("payment", 1).references());

    kafsim.registerSchema(":.dev:n", SchemaType.AVRO, "\"int\"");
    kafsim.registerSchema(":.dev:n", SchemaType.AVRO, "\"long\"");
    refused(409, "for subject \":.dev:n\"", () -> kafsim.registerSchema(":.dev:n", SchemaType.AVRO, "\"string\""));

    kafsim.deleteSchema(":.dev:n", 2, true);
    kafsim.deleteSchema("payment", false);
    assertEquals(List.of(":.dev:n 1 AVRO", SUBJECT + " 1 PROTOBUF"),
        kafsim.schemas().stream().map(found -> found.subject() + " " + found.version() + " " + found.type()).sorted().toList());
    kafsim.deleteSchema("payment", true);
    refused(404, "payment", () -> kafsim.deleteSchema("payment", true));
  }
}

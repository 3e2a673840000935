package apps;

import static org.junit.Assert.assertEquals;

import java.util.UUID;
import org.junit.Test;

public final class ExportTest {
  @Test(timeout = Fixtures.PATIENCE_MS)
  public void everyRowIsExported() throws Exception {
    var topic = Fixtures.createTopic("rows-" + UUID.randomUUID());
    var rows = Fixtures.numbered("row", 200);
    Fixtures.write(topic, rows);
    assertEquals(rows, Export.rows(topic));
  }
}

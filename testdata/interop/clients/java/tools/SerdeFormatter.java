package kafsim.tools;

import java.io.PrintStream;
import java.nio.ByteBuffer;
import java.util.Arrays;
import org.apache.kafka.clients.consumer.ConsumerRecord;
import org.apache.kafka.common.MessageFormatter;
import org.apache.kafka.coordinator.common.runtime.CoordinatorRecord;
import org.apache.kafka.coordinator.group.GroupCoordinatorRecordSerde;

/**
 * Prints each record of __consumer_offsets as Kafka's coordinator reads it, and says whether Kafka
 * would write it back in the same bytes.
 */
public final class SerdeFormatter implements MessageFormatter {
  private final GroupCoordinatorRecordSerde serde = new GroupCoordinatorRecordSerde();

  @Override
  public void writeTo(ConsumerRecord<byte[], byte[]> stored, PrintStream output) {
    ByteBuffer value = stored.value() == null ? null : ByteBuffer.wrap(stored.value());
    CoordinatorRecord read = serde.deserialize(ByteBuffer.wrap(stored.key()), value);
    boolean same = Arrays.equals(serde.serializeKey(read), stored.key())
        && Arrays.equals(serde.serializeValue(read), stored.value());
    output.println((same ? "same " : "different ") + read.key() + " " + read.value());
  }
}

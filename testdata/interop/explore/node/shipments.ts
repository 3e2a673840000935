// Announces shipments. The mistake: acks=1, so a leader that dies takes acknowledged records with it.
import { eventually } from "./fixtures.ts";
import { connect, mended } from "./settings.ts";

export async function announce(topic: string, shipments: string[]): Promise<void> {
  const producer = connect("shipping").producer();
  await eventually(() => producer.connect());
  try {
    for (const value of shipments) {
      await eventually(() => producer.send({ topic, acks: mended ? -1 : 1, messages: [{ value }] }));
    }
  } finally {
    await producer.disconnect();
  }
}

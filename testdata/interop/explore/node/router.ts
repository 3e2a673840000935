// Forwards orders, and sets malformed ones aside. The mistake: a failed write of a dead letter is only logged.
import type { EachMessagePayload, Producer } from "kafkajs";
import { eventually } from "./fixtures.ts";
import { mended } from "./settings.ts";

export function router(producer: Producer, accepted: string, deadLetters: string) {
  return async ({ message }: EachMessagePayload): Promise<void> => {
    const messages = [{ value: message.value }];
    if (String(message.value).startsWith("order-")) {
      await eventually(() => producer.send({ topic: accepted, messages }));
    } else if (mended) {
      await eventually(() => producer.send({ topic: deadLetters, messages }));
    } else {
      await producer.send({ topic: deadLetters, messages }).catch(console.error);
    }
  };
}

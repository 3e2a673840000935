// Credits payments to a wallet. The mistake: a payment that is delivered again is credited again.
import type { EachMessagePayload } from "kafkajs";
import { mended } from "./settings.ts";

export class Wallet {
  cents = 0;
  readonly #credited = new Set<string>();

  readonly credit = async ({ message }: EachMessagePayload): Promise<void> => {
    const payment: { id: string; cents: number } = JSON.parse(String(message.value));
    if (mended && this.#credited.has(payment.id)) return;
    this.#credited.add(payment.id);
    this.cents += payment.cents;
  };
}

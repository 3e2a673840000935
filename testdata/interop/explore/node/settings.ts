// What the applications read from the environment, and the client settings that they share.
import { Kafka, logLevel } from "kafkajs";

export const mended = process.env.MENDED === "1";

const retry = { retries: 20, initialRetryTime: 100, maxRetryTime: 500 };

export const memberSettings = { retry, sessionTimeout: 6000, heartbeatInterval: 500, maxWaitTimeInMs: 100 };

export function connect(clientId: string): Kafka {
  const brokers = (process.env.KAFKA_BOOTSTRAP_SERVERS ?? "").split(",");
  return new Kafka({ clientId, brokers, retry, connectionTimeout: 5000, logLevel: logLevel.ERROR });
}

#!/bin/bash
# Becomes kafsim, and once that is ready prints the lines of Kafka's log that Testcontainers waits for.
set -eu
export KAFSIM_READY_FILE=${KAFSIM_READY_FILE:-/tmp/kafsim-ready.json}
rm -f "$KAFSIM_READY_FILE"

users=()
if [ -f /etc/kafka/scram-users ]; then
  mapfile -t users < <(sort -u /etc/kafka/scram-users)
fi

(
  until [ -s "$KAFSIM_READY_FILE" ]; do
    kill -0 $$ 2>/dev/null || exit
    sleep 0.02
  done
  echo "[KafkaServer id=${KAFKA_NODE_ID:-${KAFKA_BROKER_ID:-1}}] started"
  echo "Transitioning from RECOVERY to RUNNING"
  echo "Kafka Server started"
) &
exec kafsim "${users[@]/#/--scram-user=}" "$@"

#!/bin/bash
# The start script of Kafka's images. Testcontainers may have added lines to configure.
set -eu
/etc/confluent/docker/configure
exec /etc/confluent/docker/launch "$@"

#!/bin/sh
# Lays out, under the directory $1, the paths by which Apache's, Confluent's and Bitnami's images are used.
set -eu
here=$(dirname "$0")
confluent=$1/etc/confluent/docker
mkdir -p "$1/usr/bin" "$confluent" "$1/etc/kafka/docker" "$1/etc/kafka/secrets" "$1/opt/kafka/bin" "$1/opt/bitnami/kafka/bin"

for tool in cub nc zookeeper-server-start; do
  ln -s /usr/local/bin/kafka-tools "$1/usr/bin/$tool"
done
for tool in kafka-broker-api-versions kafka-cluster kafka-storage kafka-topics; do
  for link in "usr/bin/$tool" "usr/bin/$tool.sh" "opt/kafka/bin/$tool.sh" "opt/bitnami/kafka/bin/$tool.sh"; do
    ln -s /usr/local/bin/kafka-tools "$1/$link"
  done
done

cp "$here/launch.sh" "$confluent/launch"
cp "$here/run.sh" "$confluent/run"
ln -s /etc/confluent/docker/run "$1/etc/kafka/docker/run"
# kafsim reads the variables itself, so these have nothing to do. Testcontainers sources, edits or empties them.
for script in bash-config configure ensure; do
  echo '#!/bin/bash' >"$confluent/$script"
done
chmod 755 "$confluent"/*

# For a JWKS at an https: URL.
mkdir -p "$1/etc/ssl/certs"
cp /etc/ssl/certs/ca-certificates.crt "$1/etc/ssl/certs"

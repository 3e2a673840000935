FROM golang:1.26 AS build
WORKDIR /src
COPY go.mod go.sum ./
RUN go mod download
COPY . .
# The image stays under 25 MB without HTTP/2, and with no inlining in the packages that the brokers' server does not use.
ENV CGO_ENABLED=0 GOFLAGS="-trimpath -tags=nethttpomithttp2"
RUN go list -deps ./cmd/kafsim | grep -vxF "$(go list -deps ./broker/internal/server)" > /cold
# /data becomes the working directory, where --tls writes its CA.
RUN go build -ldflags='-s -w -funcalign=16' $(printf ' -gcflags=%s=-l' $(cat /cold)) -o /image/kafsim ./cmd/kafsim && mkdir /data

FROM build AS compat-files
RUN go build -ldflags='-s -w' -o /image/kafka-tools ./cmd/kafka-tools && sh cmd/kafka-tools/image/install.sh /compat

# For Testcontainers' KafkaContainer, and for health checks and init lines written for Kafka's images.
FROM debian:12-slim AS compat
LABEL org.opencontainers.image.version="1.0.0"
# Debian's own sh drops variables whose names have a hyphen, as those of SCRAM's JAAS settings do.
RUN ln -sf bash /bin/sh
COPY --from=compat-files /image /usr/local/bin
COPY --from=compat-files /compat/usr /usr
COPY --from=compat-files /compat/opt /opt
COPY --from=compat-files /compat/etc/ssl /etc/ssl
COPY --from=compat-files --chown=65532:65532 /compat/etc/confluent /etc/confluent
COPY --from=compat-files --chown=65532:65532 /compat/etc/kafka /etc/kafka
COPY --from=build --chown=65532:65532 /data /data
USER 65532:65532
WORKDIR /data
ENV KAFSIM_CONTAINER=true
EXPOSE 9092 9080
HEALTHCHECK --interval=2s --timeout=5s --retries=5 --start-period=1m CMD ["kafsim", "health"]
# No entrypoint, since Testcontainers and compose files replace the command with a shell.
CMD ["/etc/kafka/docker/run"]

FROM scratch
LABEL org.opencontainers.image.version="1.0.0"
COPY --from=build /image/kafsim /usr/local/bin/kafsim
COPY --from=build --chown=65532:65532 /data /data
USER 65532:65532
WORKDIR /data
ENV PATH=/usr/local/bin KAFSIM_CONTAINER=true
EXPOSE 9092 9080
HEALTHCHECK --interval=2s --timeout=5s --retries=5 CMD ["kafsim", "health"]
ENTRYPOINT ["kafsim"]

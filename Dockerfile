FROM golang:1.26 AS build
WORKDIR /src
COPY go.mod go.sum ./
RUN go mod download
COPY . .
# /data becomes the working directory, where --tls writes its CA.
RUN CGO_ENABLED=0 go build -trimpath -ldflags='-s -w' -o /image/kafsim ./cmd/kafsim && mkdir /data

FROM scratch
COPY --from=build /image/kafsim /usr/local/bin/kafsim
COPY --from=build --chown=65532:65532 /data /data
USER 65532:65532
WORKDIR /data
ENV PATH=/usr/local/bin KAFSIM_CONTAINER=true
EXPOSE 9092 9080
HEALTHCHECK --interval=2s --timeout=5s --retries=5 CMD ["kafsim", "health"]
ENTRYPOINT ["kafsim"]

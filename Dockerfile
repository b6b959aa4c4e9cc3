FROM --platform=$BUILDPLATFORM golang:1.26 AS build
WORKDIR /src
COPY go.mod go.sum ./
RUN go mod download
COPY . .
ARG TARGETOS TARGETARCH
RUN CGO_ENABLED=0 GOOS=$TARGETOS GOARCH=$TARGETARCH go build -trimpath -ldflags="-s -w" -o /out/toolcrib . && mkdir /out/data

# Certificates, time zones and a user without privileges; no shell.
FROM gcr.io/distroless/static-debian12:nonroot
COPY --from=build /out/toolcrib /usr/local/bin/toolcrib
COPY --from=build --chown=65532:65532 /out/data /data
ENV TOOLCRIB_LISTEN=0.0.0.0:8080 TOOLCRIB_DATA=/data
VOLUME /data
EXPOSE 8080
ENTRYPOINT ["/usr/local/bin/toolcrib"]
CMD ["serve"]

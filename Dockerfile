FROM golang:1.26-alpine AS build
WORKDIR /src
COPY go.mod go.sum ./
RUN go mod download
COPY . .
ARG VERSION=devel
RUN CGO_ENABLED=0 go build -trimpath -ldflags "-s -w -X main.release=$VERSION" -o /dejapanic ./cmd/dejapanic

FROM alpine:3.22 AS base
# git reads projects' source.
RUN apk add --no-cache git openssh-client && adduser -D -u 10001 dejapanic && mkdir /data && chown dejapanic /data
USER dejapanic
# Without DEJAPANIC_DB, the SQLite file is here.
WORKDIR /data
VOLUME /data
ENV DEJAPANIC_ADDR=0.0.0.0:8080
EXPOSE 8080
# BusyBox's wget obeys http_proxy and ignores no_proxy, so -Y turns the proxy off.
HEALTHCHECK --interval=10s --timeout=3s --start-period=30s CMD ["wget", "-Y", "off", "-qO-", "http://127.0.0.1:8080/readyz"]
ENTRYPOINT ["dejapanic"]
CMD ["serve"]

# GoReleaser has built the binary already.
FROM base AS release
COPY dejapanic /usr/local/bin/dejapanic

FROM base
COPY --from=build /dejapanic /usr/local/bin/dejapanic

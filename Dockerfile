FROM golang:1.26-trixie AS build
WORKDIR /src
COPY go.mod go.sum ./
RUN go mod download
COPY . .
ARG VERSION=devel
RUN CGO_ENABLED=0 go build -trimpath -ldflags "-s -w -X main.version=${VERSION}" -o /berth ./cmd/berth

FROM alpine:3.23
# PostgreSQL's programs serve the embedded database, the demo and backups.
RUN apk add --no-cache postgresql18 \
    && adduser -D -u 10001 -h /var/lib/berth berth \
    && chmod 700 /var/lib/berth
COPY --from=build /berth /usr/local/bin/berth
ENV BERTH_DATA_DIR=/var/lib/berth BERTH_LISTEN=0.0.0.0:7470
USER 10001
VOLUME /var/lib/berth
EXPOSE 7470
ENTRYPOINT ["berth"]
CMD ["serve"]

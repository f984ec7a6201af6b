# docker compose up -d                       Berth on http://127.0.0.1:7470
# docker compose --profile standby up -d     and a standby on http://127.0.0.1:7471
# docker compose exec berth berth ui         a link that signs you in
name: berth

x-berth: &berth
  build: .
  init: true
  restart: unless-stopped
  volumes:
    - berth:/var/lib/berth
    - socket:/var/run/postgresql
  environment:
    BERTH_DATABASE_URL: postgres://berth@/berth?host=/var/run/postgresql
    # The ports below are published on loopback only. Use TLS before you widen them.
    BERTH_INSECURE_HTTP: "true"
    # Where a server hands its token to the commands in its own container; the volume is shared.
    XDG_CONFIG_HOME: /tmp/config
  healthcheck:
    test: [CMD, wget, -q, -O, /dev/null, "http://127.0.0.1:7470/readyz"]
    interval: 5s
    start_period: 30s

services:
  postgres:
    image: postgres:18-alpine
    restart: unless-stopped
    # It has no network, and so needs no password: only containers that mount its socket reach it.
    network_mode: none
    command: [postgres, -c, shared_buffers=256MB, -c, max_wal_size=2GB]
    shm_size: 256mb
    environment:
      POSTGRES_USER: berth
      POSTGRES_HOST_AUTH_METHOD: trust
    volumes:
      - postgres:/var/lib/postgresql
      - socket:/var/run/postgresql
    healthcheck:
      # Over TCP, which the image opens only when it has finished setting up.
      test: [CMD, pg_isready, -q, -h, 127.0.0.1, -U, berth]
      interval: 2s
      retries: 30

  berth:
    <<: *berth
    command: [serve, --advertise-url, "http://berth:7470"]
    ports: ["127.0.0.1:7470:7470"]
    depends_on:
      postgres: {condition: service_healthy}

  standby:
    <<: *berth
    profiles: [standby]
    command: [serve, --advertise-url, "http://standby:7470"]
    ports: ["127.0.0.1:7471:7470"]
    depends_on:
      berth: {condition: service_healthy}

volumes:
  berth:
  postgres:
  socket:

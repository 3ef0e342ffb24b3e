# LIVEGATE_API_KEYS=$(openssl rand -hex 24) docker compose up --build --wait
name: livegate

x-locked-down: &locked-down
  restart: unless-stopped
  read_only: true
  cap_drop: [ALL]
  security_opt: ["no-new-privileges:true"]
  # A core dump would hold faces.
  ulimits: {core: 0}
  logging: {driver: local}

services:
  replica:
    <<: *locked-down
    image: livegate:cpu
    build: {context: ../.., target: cpu}
    environment:
      LIVEGATE_API_KEYS: ${LIVEGATE_API_KEYS:?make one with openssl rand -hex 24}
      LIVEGATE_SHUTDOWN_DELAY_SECONDS: "5"
      # A second or two of work: past that, a prompt 503 is better than a wait.
      LIVEGATE_MAX_QUEUE: "32"
      # Passed on if they are set.
      LIVEGATE_TOKEN_SECRET:
      LIVEGATE_ALLOWED_ORIGINS:
      LIVEGATE_SECURITY:
      LIVEGATE_REQUIRE_MOTION:
      LIVEGATE_RATE_PER_SECOND:
    stop_grace_period: 50s
    # Equal to the memory limit: no swap, so no face is paged out to the disk.
    memswap_limit: 4g
    deploy:
      replicas: ${REPLICAS:-2}
      resources:
        limits: {cpus: "${REPLICA_CPUS:-2}", memory: 4g}

  balancer:
    <<: *locked-down
    image: haproxy:2.6-bookworm
    depends_on:
      replica: {condition: service_healthy}
    volumes:
      - ./haproxy.cfg:/usr/local/etc/haproxy/haproxy.cfg:ro
    ports:
      - ${PUBLISH_ON:-127.0.0.1}:8000:8000
      - ${PUBLISH_ON:-127.0.0.1}:50051:50051
    stop_grace_period: 50s

# Runs the replicas on CUDA. Add it after compose.yaml.
services:
  replica:
    image: livegate:gpu
    build: {target: gpu}
    environment:
      LIVEGATE_MAX_QUEUE: "256"
    memswap_limit: 8g
    deploy:
      resources:
        limits: {cpus: "${REPLICA_CPUS:-8}", memory: 8g}
        reservations:
          devices:
            - {driver: nvidia, count: 1, capabilities: [gpu]}

"""What HTTP, WebSocket and gRPC share: admission, the pool, streams, access and telemetry."""

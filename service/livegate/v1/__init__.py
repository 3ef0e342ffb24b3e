"""Generated from proto/livegate/v1/liveness.proto by proto/generate.py."""

"""The gRPC adapter; no decision is made here."""

"""The HTTP and WebSocket adapter; no decision is made here."""

"""The gRPC server, with standard health checking and reflection."""

import grpc
from grpc_health.v1 import health, health_pb2, health_pb2_grpc
from grpc_reflection.v1alpha import reflection

from livegate.errors import Unavailable
from livegate.grpc.handlers import SERVICE_NAME, handlers
from livegate.serving.service import Service

_ENVELOPE_BYTES = 64 * 1024
_MAX_INT32 = 2**31 - 1
# Clients reconnect this often, so that new replicas get their share of the traffic.
_CONNECTION_AGE_SECONDS = 300


class GrpcListener:
    def __init__(self, service: Service) -> None:
        settings = service.settings
        largest = max(settings.max_bytes, settings.max_frame_bytes) + _ENVELOPE_BYTES
        longest = max(settings.max_upload_seconds, settings.max_session_seconds) + 60
        options = {
            "grpc.so_reuseport": 0,  # or a second server would silently share the port
            "grpc.max_receive_message_length": largest,
            "grpc.keepalive_time_ms": 30_000,
            "grpc.keepalive_timeout_ms": 10_000,
            "grpc.max_connection_age_ms": _CONNECTION_AGE_SECONDS * 1000,
            "grpc.max_connection_age_grace_ms": round(longest * 1000),
        }
        self._server = grpc.aio.server(
            handlers=[handlers(service)],
            options=[(name, min(value, _MAX_INT32)) for name, value in options.items()],
        )
        self._health = health.aio.HealthServicer()
        health_pb2_grpc.add_HealthServicer_to_server(self._health, self._server)
        names = [SERVICE_NAME, health.SERVICE_NAME, reflection.SERVICE_NAME]
        reflection.enable_server_reflection(names, self._server)

        address = settings.address(settings.grpc_port)
        try:
            if settings.tls_key and settings.tls_cert:
                pair = (settings.tls_key.read_bytes(), settings.tls_cert.read_bytes())
                credentials = grpc.ssl_server_credentials([pair])
                self.port = self._server.add_secure_port(address, credentials)
            else:
                self.port = self._server.add_insecure_port(address)
        except RuntimeError:
            raise Unavailable(f"cannot listen for gRPC on {address}: is it in use?") from None

    async def start(self) -> None:
        await self.set_serving(False)
        await self._server.start()

    async def set_serving(self, serving: bool) -> None:
        status = health_pb2.HealthCheckResponse
        for name in ("", SERVICE_NAME):
            await self._health.set(name, status.SERVING if serving else status.NOT_SERVING)

    async def stop(self, grace_seconds: float) -> None:
        """Refuse new calls, and finish those in flight. A later call can shorten the grace."""
        await self._server.stop(grace_seconds)

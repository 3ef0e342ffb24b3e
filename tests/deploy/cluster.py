"""Two replicas behind the shipped HAProxy configuration, found through DNS as in Compose."""

import os
from contextlib import contextmanager

import yaml
from benchmarks.servers import free_port
from tests.deploy.programs import DEPLOY, program, running
from tests.servers import eventually, running_server
from tests.service.serving.calls import KEY

HOSTS = ("127.0.0.2", "127.0.0.3")
COMPOSE = yaml.safe_load((DEPLOY / "compose/compose.yaml").read_text())


class Cluster:
    def __init__(self, stack):
        self._stack = stack
        self._http_port, self._grpc_port, self._dns_port = (free_port() for _ in range(3))
        self._haproxy = program("haproxy")
        dns = running(
            program("dnsmasq"),
            *("--no-daemon", "--conf-file=/dev/null", "--no-resolv", "--no-hosts"),
            *("--bind-interfaces", "--listen-address=127.0.0.1", f"--port={self._dns_port}"),
            *("--local=/replica/", *(f"--host-record=replica,{host}" for host in HOSTS)),
        )
        stack.enter_context(dns)
        self.replicas = {}
        for host in HOSTS:
            self.start(host)

    def start(self, host):
        shipped = COMPOSE["services"]["replica"]["environment"]
        replica = running_server(
            host=host,
            http_port=self._http_port,
            grpc_port=self._grpc_port,
            api_keys=KEY,
            shutdown_delay_seconds=shipped["LIVEGATE_SHUTDOWN_DELAY_SECONDS"],
        )
        self.replicas[host] = self._stack.enter_context(replica)

    @contextmanager
    def balancer(self, folder, **variables):
        """HAProxy, working and logging in `folder`."""
        front = Balancer(folder / "haproxy.log", "s" if "TLS_PEM" in variables else "")
        variables |= {
            "HTTP_BIND": front.http,
            "GRPC_BIND": front.grpc,
            "DNS_SERVER": f"127.0.0.1:{self._dns_port}",
            "REPLICA_HTTP_PORT": str(self._http_port),
            "REPLICA_GRPC_PORT": str(self._grpc_port),
        }
        command = self._haproxy, "-db", "-f", DEPLOY / "compose/haproxy.cfg"
        with (
            front.log.open("w") as log,
            running(*command, env=os.environ | variables, cwd=folder, stdout=log) as front.process,
        ):
            eventually(lambda: front.log.read_text().count("is UP/READY") >= 2 * len(HOSTS))
            yield front


class Balancer:
    def __init__(self, log, secure):
        self.log = log
        self.http, self.grpc = (f"127.0.0.1:{free_port()}" for _ in range(2))
        self.url = f"http{secure}://{self.http}"
        self.ws_url = f"ws{secure}://{self.http}/v1/liveness/stream"

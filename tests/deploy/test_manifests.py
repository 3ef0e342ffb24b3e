import json
import os
import subprocess

import kubernetes_validate
import pytest
import yaml
from tests.deploy.programs import DEPLOY, ROOT, output_of, program

from livegate.settings import Settings

SECRETS = {
    "LIVEGATE_API_KEYS": "a-key-0123456789",
    "METRICS_KEY": "another-key-0123456789",
    "GRAFANA_PASSWORD": "a password",
    "TLS_PEM": "/tls.pem",
}


def compose(*overlays):
    files = [f"--file={DEPLOY}/compose/{name}.yaml" for name in ("compose", *overlays)]
    return [program("docker-compose"), *files, "config", "--format=json"]


def settings_of(variables, monkeypatch):
    """What the server makes of a deployment's variables; it refuses a misspelt one."""
    for name, value in variables.items():
        assert name.removeprefix("LIVEGATE_").lower() in Settings.model_fields
        if value is not None:
            monkeypatch.setenv(name, value)
    return Settings()


def time_to_stop(settings):
    return settings.shutdown_delay_seconds + settings.shutdown_seconds + 3


@pytest.mark.parametrize("overlays", [(), ("gpu", "tls", "monitoring")])
def test_compose_is_valid_private_and_lets_a_replica_drain(overlays, monkeypatch):
    services = json.loads(output_of(*compose(*overlays), env=os.environ | SECRETS))["services"]
    replica = services["replica"]
    settings = settings_of(replica["environment"], monkeypatch)
    assert len(settings.api_keys) == (2 if overlays else 1)
    assert int(replica["stop_grace_period"].removesuffix("s")) >= time_to_stop(settings)
    assert replica["read_only"] and "ports" not in replica
    assert replica["memswap_limit"] == replica["deploy"]["resources"]["limits"]["memory"]
    for service in services.values():
        assert all(port["host_ip"] == "127.0.0.1" for port in service.get("ports", []))
        mounted = [it["source"] for it in service.get("volumes", []) if it["type"] == "bind"]
        assert all((ROOT / path).is_file() for path in mounted)


def test_compose_does_not_start_without_a_key():
    done = subprocess.run(compose(), capture_output=True, text=True, env={})
    assert done.returncode != 0
    assert "LIVEGATE_API_KEYS" in done.stderr


@pytest.mark.parametrize(("overlay", "tag"), [("base", "cpu"), ("gpu", "gpu")])
def test_kubernetes_manifests_are_valid_and_let_a_pod_drain(overlay, tag, monkeypatch):
    built = output_of(program("kustomize"), "build", DEPLOY / "kubernetes" / overlay)
    objects = list(yaml.safe_load_all(built))
    for manifest in objects:
        kubernetes_validate.validate(manifest, "1.35", strict=True)
    [pod] = [it["spec"]["template"]["spec"] for it in objects if it["kind"] == "Deployment"]
    [container] = pod["containers"]
    assert container["image"] == f"livegate:{tag}"
    assert ("nvidia.com/gpu" in container["resources"]["limits"]) == (tag == "gpu")

    variables = {it["name"]: it for it in container["env"]}
    assert "optional" not in variables["LIVEGATE_API_KEYS"]["valueFrom"]["secretKeyRef"]
    settings = settings_of({name: it.get("value") for name, it in variables.items()}, monkeypatch)
    assert pod["terminationGracePeriodSeconds"] >= time_to_stop(settings)
    probe = container["readinessProbe"]
    assert settings.shutdown_delay_seconds > probe["periodSeconds"] * probe["failureThreshold"]


def test_the_shell_scripts_pass_shellcheck():
    scripts = [*DEPLOY.rglob("*.sh"), *(ROOT / ".ci").iterdir()]
    assert output_of(program("shellcheck"), *scripts) == ""

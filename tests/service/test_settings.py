import dataclasses
import re
from pathlib import Path

import pytest
from pydantic import TypeAdapter, ValidationError

from livegate import MediaLimits
from livegate.settings import Settings


def test_the_manual_gives_every_setting_with_its_default():
    page = (Path(__file__).parents[2] / "docs/settings.md").read_text()
    rows = re.findall(r"^\| `LIVEGATE_(\w+)` \| (\S+) \|", page, re.MULTILINE)
    assert sorted(name.lower() for name, _ in rows) == sorted(Settings.model_fields)
    for name, text in rows:
        default = Settings.model_fields[name.lower()].default
        if text == "none":
            assert default in (None, ())
        else:
            assert TypeAdapter(type(default)).validate_python(text.strip("`")) == default


def test_every_media_limit_can_be_set(monkeypatch):
    names = [field.name for field in dataclasses.fields(MediaLimits)]
    for name in names:
        monkeypatch.setenv(f"LIVEGATE_{name.upper()}", "7")
    assert Settings().media_limits == MediaLimits(**dict.fromkeys(names, 7))


@pytest.mark.parametrize(
    ("name", "value", "cause"),
    [
        ("API_KEYS", "", "at least 16"),
        ("API_KEYS", "private", "at least 16"),
        ("API_KEY", "private-0123456789", "did you mean LIVEGATE_API_KEYS"),
        ("TOKEN_SECRET", "private", "at least 32"),
        ("TOKEN_SECRET", "private" * 5, "needs LIVEGATE_API_KEYS"),
        ("ALLOWED_ORIGINS", "*", "allowed_origins"),
        ("ALLOWED_ORIGINS", "https://app.example.com/", "allowed_origins"),
        ("TLS_CERT", __file__, "both"),
        ("HOST", "", "host"),
        ("MAX_IDLE_SECONDS", "inf", "finite"),
        ("MAX_BYTES_IN_FLIGHT", "1000", "must not exceed"),
    ],
)
def test_an_unsafe_setting_is_refused_without_quoting_secrets(monkeypatch, name, value, cause):
    monkeypatch.setenv(f"LIVEGATE_{name}", value)
    with pytest.raises(ValidationError, match=cause) as raised:
        Settings()
    assert "private" not in str(raised.value)


def test_the_variables_that_kubernetes_injects_are_left_alone(monkeypatch):
    for name in ("PORT", "SERVICE_HOST", "SERVICE_PORT_HTTP", "PORT_8000_TCP_PORT"):
        monkeypatch.setenv(f"LIVEGATE_{name}", "tcp://service")
    assert Settings().http_port == 8000


def test_a_gpu_gets_more_threads_than_cores_unless_told():
    assert Settings().workers_on("cuda") > Settings().workers_on("cpu") >= 1
    assert Settings(workers=3).workers_on("cuda") == 3

import json
import re
import shutil
from contextlib import suppress
from itertools import cycle

import httpx
import pytest
import yaml
from benchmarks.servers import free_port
from tests.deploy.programs import DEPLOY, output_of, program, running
from tests.servers import eventually, running_server
from tests.service.serving.calls import KEY

MONITORING = DEPLOY / "monitoring"
RULES = yaml.safe_load((MONITORING / "alerts.yaml").read_text())["groups"][0]["rules"]
PANELS = json.loads((MONITORING / "dashboard.json").read_text())["panels"]


def counter(name, per_minute):
    return {f"livegate_{name}": f"0+{per_minute}x60"}


OK, LIVE = counter('requests_total{code="ok"}', 600), counter('verdicts_total{verdict="live"}', 60)
READY = {"livegate_ready": "1x60", 'up{job="livegate"}': "1x60"}
BUNDLE = {'livegate_model_info{name="default",version="1"}': "1x60"}


def queue(quick_per_minute):
    quick = counter('stage_seconds_bucket{stage="queue",le="0.1"}', quick_per_minute)
    slow = counter('stage_seconds_bucket{stage="queue",le="5"}', 600)
    return quick | slow | counter('stage_seconds_bucket{stage="queue",le="+Inf"}', 600)


# An hour of minutes in which some of everything goes wrong, and nothing is worth an alert.
HEALTHY = (
    OK
    | LIVE
    | READY
    | BUNDLE
    | queue(599)
    | counter('requests_total{code="overloaded"}', 1)
    | counter('requests_total{code="unauthorized"}', 5)
    | counter('verdicts_total{verdict="retry"}', 6)
    | counter('verdicts_total{verdict="spoof"}', 6)
    | {'livegate_requests_total{code="internal"}': "1x60"}
)
FAULTS = [
    ("NoReplicaReady", {"livegate_ready": "0x60"}),
    ("ReplicaDown", {'up{job="livegate"}': "0x60"}),
    ("InternalErrors", counter('requests_total{code="internal"}', 1)),
    ("InternalErrors", {'livegate_requests_total{code="internal"}': "_x55 1x5"}),
    ("Overloaded", counter('requests_total{code="overloaded"}', 30)),
    ("QueueSlow", queue(300)),
    ("ManyRetries", counter('verdicts_total{verdict="retry"}', 60)),
    ("ManySpoofs", counter('verdicts_total{verdict="spoof"}', 60)),
    ("ManyUnauthorized", counter('requests_total{code="unauthorized"}', 120)),
    ("MixedModels", {'livegate_model_info{name="default",version="2"}': "1x60"}),
]


def test_promtool_accepts_the_configuration_and_the_rules():
    promtool = program("promtool")
    output_of(promtool, "check", "config", "--syntax-only", MONITORING / "prometheus.yaml")
    said = output_of(promtool, "check", "rules", "--lint-fatal", MONITORING / "alerts.yaml")
    assert f"{len(RULES)} rules found" in said


def test_each_alert_fires_on_its_own_fault_and_on_no_other(tmp_path):
    def case(series, alerts):
        firing = [{"labels": f'{{alertname="Livegate{it}"}}', "value": 1} for it in alerts]
        expression = 'count by (alertname) (ALERTS{alertstate="firing"})'
        return {
            "interval": "1m",
            "input_series": [{"series": name, "values": it} for name, it in series.items()],
            "promql_expr_test": [{"expr": expression, "eval_time": "60m", "exp_samples": firing}],
        }

    cases = [case(HEALTHY, []), *(case(HEALTHY | fault, [alert]) for alert, fault in FAULTS)]
    suite = {"rule_files": [str(MONITORING / "alerts.yaml")], "tests": cases}
    (tmp_path / "suite.yaml").write_text(yaml.safe_dump(suite))
    assert "SUCCESS" in output_of(program("promtool"), "test", "rules", tmp_path / "suite.yaml")
    assert {f"Livegate{alert}" for alert, _ in FAULTS} == {rule["alert"] for rule in RULES}


@pytest.fixture(scope="module")
def query(tmp_path_factory, astronaut_jpeg, blank):
    """Asks a Prometheus that scrapes a busy server, as shipped but for where and how often."""
    prometheus, folder = program("prometheus"), tmp_path_factory.mktemp("prometheus")
    address = f"127.0.0.1:{free_port()}"

    def ask(expression):
        found = httpx.get(f"http://{address}/api/v1/query", params={"query": expression})
        samples = found.raise_for_status().json()["data"]["result"]
        return [it for it in samples if it["value"][1] != "NaN"]

    with running_server(api_keys=KEY) as server:
        config = yaml.safe_load((MONITORING / "prometheus.yaml").read_text())
        config["global"]["scrape_interval"] = "500ms"
        [job] = config["scrape_configs"]
        job["authorization"]["credentials_file"] = "key"
        del job["dns_sd_configs"]
        job["static_configs"] = [{"targets": [f"127.0.0.1:{server.http_port}"]}]
        (folder / "prometheus.yaml").write_text(yaml.safe_dump(config))
        (folder / "key").write_text(KEY)
        shutil.copy(MONITORING / "alerts.yaml", folder)
        pictures = cycle([astronaut_jpeg, blank])

        def traffic_seen():
            with suppress(httpx.HTTPError):
                if ask("livegate_ready"):
                    server.http.post("/v1/liveness", content=next(pictures))
                    return ask("rate(livegate_reasons_total[1m]) > 0")

        flags = "--config.file=prometheus.yaml", "--storage.tsdb.path=data"
        with running(prometheus, *flags, f"--web.listen-address={address}", cwd=folder):
            eventually(traffic_seen, seconds=90)
            yield ask


@pytest.mark.parametrize("panel", PANELS, ids=lambda panel: panel["title"])
def test_each_query_of_the_dashboard_finds_data_with_the_labels_of_its_legend(query, panel):
    for target in panel["targets"]:
        samples = query(target["expr"].replace("$__rate_interval", "5m"))
        assert samples, target["expr"]
        assert set(re.findall(r"{{(\w+)}}", target["legendFormat"])) <= samples[0]["metric"].keys()


def test_the_alerts_watch_metrics_that_the_server_has(query):
    names = {name for rule in RULES for name in re.findall(r"livegate_\w+", rule["expr"])}
    assert {name for name in names if query(name)} == names

import json
from typing import get_args

import numpy as np
import pytest
import torch
from tests.servers import running_server

from livegate import Liveness
from livegate.inference.bundle import Bundle, Graph
from livegate.inference.observer import Observer
from livegate.inference.runtime import Runtime
from livegate_training.checkpoint import Checkpoint
from livegate_training.data.manifest import Manifest
from livegate_training.data.terms import research_only
from livegate_training.errors import DataError
from livegate_training.export import export
from livegate_training.graphs import trace, weights_in
from livegate_training.models.eulernet import EulerNet
from livegate_training.parity import check_parity
from livegate_training.preset import MethodName, Preset
from livegate_training.train import Training

METHODS = get_args(MethodName)
STAGES = ["frame.pretrain", "frame.disentangle", "eulernet.run"]


def train(data, run, preset, methods, *settings, init=None):
    for method in methods:
        Training(Preset.load(preset, settings), Manifest.open(data), run, init=init).train(method)


def served(bundle, file):
    with running_server(model=bundle) as server:
        return server.http.post("/v1/liveness", content=file.read_bytes()).raise_for_status().json()


@pytest.fixture(scope="module")
def own_clip(own_data):
    return own_data.parent / "recordings/Real/ann/2.mp4"


def test_from_a_folder_to_a_served_model_with_no_research_only_weights(
    livegate, own_data, own_clip, tmp_path
):
    run, bundle = tmp_path / "run", tmp_path / "door"
    methods = [f"--method={method}" for method in METHODS]
    livegate("train", "--preset", "smoke", "--data", own_data, "--out", run, *methods)
    printed = livegate("export", run, "--out", bundle)
    assert (
        printed.count("from this run: no research-only terms")
        == printed.count("staff consent")
        == 3
    )
    ours, embedded = Bundle.open(bundle).spec, Bundle.open().spec
    for name, model in ours.models.items():
        assert not set(model.files.values()) & set(embedded.models[name].files.values())
    answer = served(bundle, own_clip)
    status = int(answer["verdict"] != "live")
    checked = json.loads(livegate("check", "--json", "--model", bundle, own_clip, status=status))
    assert answer["model"] == {"name": "door", "version": "1"}
    assert (checked["verdict"], checked["score"]) == (answer["verdict"], answer["score"])
    assert "in the way" in livegate("export", run, "--out", bundle, status=2)


def test_the_compact_models_train_from_their_backbones_alone(own_data, own_clip, tmp_path):
    brief = [f"{stage}={{steps=1, batch=2}}" for stage in [*STAGES, "detector.run"]]
    train(own_data, tmp_path, "compact", METHODS, *brief, "frame.backbone.bank=8")
    spec = export(tmp_path, tmp_path / "b", None, "b", "1").spec
    assert not any(research_only(model.provenance) for model in spec.models.values())
    assert spec.frame.provenance.terms == (
        "apache-2.0: the backbone timm/vit_small_patch14_dinov2.lvd142m",
        "staff consent",
    )
    assert Liveness(tmp_path / "b").check(own_clip).model.name == "b"


def test_models_that_a_run_lacks_come_from_the_embedded_bundle(own_data, own_clip, tmp_path):
    train(own_data, tmp_path, "smoke", ["frame"])
    spec, embedded = export(tmp_path, tmp_path / "b", None, "b", "1").spec, Bundle.open().spec
    assert (spec.detector, spec.temporal) == (embedded.detector, embedded.temporal)
    assert not research_only(spec.frame.provenance)
    assert Liveness(tmp_path / "b").check(own_clip).signals.temporal is not None
    assert export(tmp_path, tmp_path / "c", None, "c", "1", temporal=False).spec.temporal is None


def test_fine_tuning_starts_from_the_embedded_bundle_and_inherits_its_terms(own_data, tmp_path):
    idle = ["detector.run.steps=0", "eulernet.run.steps=0", "frame.pretrain.steps=0"]
    idle += ["frame.disentangle={steps=1, batch=2, backbone_learning_rate=0}"]
    train(own_data, tmp_path, "compact", METHODS, *idle, init="embedded")
    assert Checkpoint.open(tmp_path, "frame").part("translator")
    spec, embedded = export(tmp_path, tmp_path / "b", None, "b", "1").spec, Bundle.open()
    for name, model in spec.models.items():
        assert research_only(model.provenance)
        assert "staff consent" in model.provenance.terms
        ours, theirs = (weights_in(f / model.graph.file) for f in (tmp_path / "b", embedded.folder))
        assert all(torch.allclose(ours[key], theirs[key], atol=1e-6) for key in theirs), name


def test_the_papers_networks_take_a_step_export_and_are_served(own_data, own_clip, tmp_path):
    # Paper-size networks are slow on a CPU, so calibrate on one recording of each kind.
    manifest, kept = Manifest.open(own_data), {}
    for recording in manifest.recordings:
        kept.setdefault((type(recording), recording.split, recording.label), recording)
    small = tmp_path / "data"
    small.mkdir()
    for name, kind in ("stills", manifest.stills), ("clips", manifest.clips):
        lines = [
            r.model_dump_json(exclude={"depth"}).replace(r.path, str(manifest.file(r)))
            for r in kind
            if r in kept.values()
        ]
        (small / f"{name}.jsonl").write_text("\n".join(lines))
    one_step = [f"{stage}={{steps=1, batch=2}}" for stage in STAGES]
    train(small, tmp_path, "paper", ["frame", "eulernet"], *one_step)
    exported = export(tmp_path, tmp_path / "paper", None, "paper", "1")
    assert max(exported.parity.values()) < 1e-3
    answer = served(tmp_path / "paper", own_clip)
    assert answer["model"]["name"] == "paper"
    assert None not in answer["signals"].values()


def test_parity_catches_a_graph_that_is_not_the_network(tmp_path):
    torch.manual_seed(0)
    exported, other = (EulerNet(Preset.load("smoke").eulernet) for _ in range(2))
    windows = np.random.default_rng(0).integers(0, 256, (2, 4, 16, 16, 3), np.uint8)
    runtime = Runtime("cpu", 1, Observer())
    trace(exported, torch.from_numpy(windows), ["temporal"], tmp_path / "t.onnx")
    assert (
        check_parity(exported, runtime, tmp_path, Graph(file="t.onnx"), [windows[:1]])["t.onnx"]
        < 1e-4
    )
    with pytest.raises(DataError, match=r"t\.onnx differs"):
        check_parity(other, runtime, tmp_path, Graph(file="t.onnx"), [windows])

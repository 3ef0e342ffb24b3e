import subprocess
import sys
from dataclasses import replace

import pytest
import torch
from tests.servers import eventually
from tests.training.methods.test_frame import TINY_BACKBONE

from livegate_training.checkpoint import Checkpoint
from livegate_training.data.manifest import Manifest
from livegate_training.errors import DataError
from livegate_training.preset import Preset
from livegate_training.train import Training


def same_weights(first, second, method="frame"):
    ours, theirs = (Checkpoint.open(run, method).weights for run in (first, second))
    return ours.keys() == theirs.keys() and all(torch.equal(ours[k], theirs[k]) for k in ours)


@pytest.fixture
def training(own_data, tmp_path):
    return Training(Preset.load("smoke"), Manifest.open(own_data), tmp_path / "run", save_every_s=0)


def test_a_killed_run_resumes_to_the_same_weights(livegate, own_data, tmp_path):
    options = ["--preset", "smoke", "--data", own_data, "--set", "frame.disentangle.steps=60"]
    whole, killed = tmp_path / "whole", tmp_path / "killed"
    livegate("train", *options, "--out", whole)
    command = [sys.executable, "-m", "livegate", "train", *options, "--out", killed]
    with subprocess.Popen([*command, "--save-every", "0"], stderr=subprocess.DEVNULL) as process:
        started = Checkpoint.path(killed, "frame").exists
        eventually(lambda: started() and Checkpoint.open(killed, "frame").step > 5, seconds=120)
        process.kill()
    assert Checkpoint.open(killed, "frame").step < 64
    assert "--resume" in livegate("export", killed, "--out", tmp_path / "bundle", status=2)
    livegate("train", *options, "--out", killed, "--resume")
    assert same_weights(whole, killed)


@pytest.mark.parametrize(
    ("method", "step", "settings"),
    [
        ("detector", 2, []),
        ("eulernet", 3, []),
        ("frame", 4, []),
        ("frame", 2, [*TINY_BACKBONE, "frame.backbone.bank=16"]),
    ],
)
def test_an_interrupted_method_resumes_to_the_same_weights(
    training, tmp_path, monkeypatch, method, step, settings
):
    training = replace(training, preset=Preset.load("smoke", settings))
    replace(training, run=tmp_path / "whole").train(method)
    save = Checkpoint.save

    def save_then_stop(checkpoint, run):
        save(checkpoint, run)
        if checkpoint.step == step:
            raise KeyboardInterrupt

    with monkeypatch.context() as patch, pytest.raises(KeyboardInterrupt):
        patch.setattr(Checkpoint, "save", save_then_stop)
        training.train(method)
    replace(training, resume=True).train(method)
    assert same_weights(tmp_path / "whole", training.run, method)
    assert [path.name for path in training.run.iterdir()] == [f"{method}.pt"]


def test_a_run_is_neither_overwritten_nor_resumed_as_another(training, tmp_path):
    training.train("eulernet")
    with pytest.raises(DataError, match="--resume"):
        training.train("eulernet")
    with pytest.raises(DataError, match="another seed"):
        replace(training, resume=True, seed=1).train("eulernet")
    replace(training, run=tmp_path / "other", seed=1).train("eulernet")
    assert not same_weights(training.run, tmp_path / "other", "eulernet")


def test_a_damaged_checkpoint_is_named(training):
    training.train("eulernet")
    path = Checkpoint.path(training.run, "eulernet")
    path.write_bytes(path.read_bytes()[:500])
    with pytest.raises(DataError, match=r"eulernet\.pt is damaged"):
        Checkpoint.open(training.run, "eulernet")


def test_starting_from_a_network_of_another_size_names_the_cause(training):
    with pytest.raises(DataError, match="does not fit this preset"):
        replace(training, init="embedded").train("frame")


def test_two_processes_train_every_method_under_torchrun(training, own_data, tmp_path):
    methods = ["detector", "frame", "eulernet"]
    launcher = [sys.executable, "-m", "torch.distributed.run", "--nproc-per-node", "2"]
    launcher += [
        "--rdzv-backend",
        "c10d",
        "--rdzv-endpoint",
        "127.0.0.1:0",
        "--local-addr",
        "127.0.0.1",
    ]
    command = ["-m", "livegate", "train", "--preset", "smoke", "--data", own_data]
    command += ["--out", tmp_path / "two", *(f"--method={method}" for method in methods)]
    done = subprocess.run(launcher + command, capture_output=True, text=True, timeout=600)
    assert done.returncode == 0, done.stderr
    for method in methods:
        training.train(method)
        checkpoint = Checkpoint.open(tmp_path / "two", method)
        assert checkpoint.step == checkpoint.steps
        # The first process draws what a lone one does, so only the second's gradients differ.
        ours, alone = checkpoint.weights, Checkpoint.open(training.run, method).weights
        assert not all(torch.allclose(ours[name], alone[name], atol=1e-4) for name in ours)

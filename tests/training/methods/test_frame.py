import copy

import numpy as np
import pytest
import torch

from livegate_training.data.manifest import Manifest
from livegate_training.loop import Loop, Position
from livegate_training.methods.frame import FrameMethod
from livegate_training.models.layers import to_image
from livegate_training.preset import Preset

TINY_BACKBONE = [
    'frame.backbone={name="test_vit", pretrained=false, lbp_taps=[1], depth_taps=[2], dropout=0.1}',
    "frame.weights.norm=1",
    "frame.residual_decoder=true",
]


@pytest.fixture
def method(own_data, tmp_path):
    def make(*settings):
        torch.manual_seed(0)
        preset = Preset.load("smoke", settings).frame
        return FrameMethod(preset, Manifest.open(own_data), False, 0, tmp_path)

    return make


def changed(before, module):
    return any(not torch.equal(value, before[name]) for name, value in module.state_dict().items())


@pytest.mark.parametrize("settings", [[], TINY_BACKBONE])
def test_the_depth_net_stays_frozen_while_everything_else_learns(method, settings):
    frame = method("frame.pretrain.steps=0", *settings)
    net, modules = frame.modules["net"], frame.modules
    learners = [net.liveness, net.lbp, modules["translator"], modules["discriminators"]]
    frozen = [net.depth]
    (frozen if settings else learners).append(net.shared)
    before = [copy.deepcopy(module.state_dict()) for module in frozen + learners]
    Loop(0, 60).run(frame, Position(), lambda _: None)
    expected = [False] * len(frozen) + [True] * len(learners)
    assert list(map(changed, before, frozen + learners)) == expected


@pytest.mark.parametrize("settings", [[], TINY_BACKBONE])
def test_the_frozen_depth_net_passes_gradients_to_the_decoder(method, settings):
    frame = method(*settings)
    frame.modules["net"].depth.eval().requires_grad_(False)
    stage = frame.stages()[1]
    stage.objectives[0].losses(stage.draw(np.random.default_rng(0), 4))["depth"].backward()
    assert frame.modules["translator"].paint.weight.grad.abs().sum() > 0


def test_equation_8_for_one_pair_worked_step_by_step(method):
    frame = method()
    net, translator, judges = frame.modules.eval().requires_grad_(False).values()
    stage = frame.stages()[1]
    batch = stage.draw(np.random.default_rng(0), 2)
    assert batch["live"].tolist() == [1, 0]
    a, b = to_image(batch["pixels"]).split(1)

    def encode(image):
        shared = net.shared(image)
        return net.liveness(shared), *translator.encode(image, shared)

    def l1(x, y=0):
        return (x - y).abs().mean().item()

    def decode(content_of, liveness_of):
        return translator.decode(content_of, *encode(content_of)[1:], encode(liveness_of)[0])

    def latent(content_of, liveness_of):
        return torch.cat([encode(content_of)[1], encode(liveness_of)[0]], 1)

    def log_d(images, real):
        return sum(
            -s.softmax(1)[:, int(real)].log().mean().item() for s in judges(torch.cat(images))
        )

    a_, b_, a_b, b_a = generated = [decode(a, a), decode(b, b), decode(a, b), decode(b, a)]
    depth, (depth_a, depth_b) = net.depth, batch["depth"]
    expected = {
        "gen": log_d(generated, True),
        "image": 10 * (l1(a_, a) + l1(b_, b)) / 2,
        "latent": (l1(latent(a_b, a_b), latent(a, b)) + l1(latent(b_a, b_a), latent(b, a))) / 2,
        "depth": (l1(depth(a_), depth_a) + l1(depth(b_a), depth_b)) / 2
        + (l1(depth(b_)) + l1(depth(a_b))) / 2,
        "lbp": 2 * (l1(net.lbp(encode(a)[0]), batch["lbp"][0]) + l1(net.lbp(encode(b)[0]))),
        "dis": log_d([a, b], True) + log_d(generated, False),
    }
    found = {k: v.item() for step in stage.objectives for k, v in step.losses(batch).items()}
    assert found == pytest.approx(expected, rel=1e-4)


def test_each_ablation_of_table_5_is_a_setting_with_its_own_objective(method):
    pairs = [
        ("binary", "depth"),
        ("ones", "depth"),
        ("lbp", "lbp"),
        ("depth", "depth"),
        ("depth", "lbp"),
    ]
    objectives = set()
    for on_features, on_images in [*pairs, ("lbp", "depth")]:
        frame = method(
            f'frame.liveness_target="{on_features}"', f'frame.image_target="{on_images}"'
        )
        stage = frame.stages()[1]
        losses = stage.objectives[0].losses(stage.draw(np.random.default_rng(0), 2))
        objectives.add((losses["lbp"].item(), losses["depth"].item()))
    assert len(objectives) == 6

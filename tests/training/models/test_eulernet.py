import numpy as np
import pytest
import torch
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy.signal import lfilter

from livegate_training.models.eulernet import CompressedAttention, EulerNet
from livegate_training.models.iir import DifLayer
from livegate_training.preset import Preset


def layer(b, reflection):
    dif = DifLayer().double()
    dif.load_state_dict({"b": torch.tensor(b), "reflection": torch.tensor(reflection)})
    return dif.requires_grad_(False)


def reals(count, bound):
    return st.lists(st.floats(-bound, bound, width=32), min_size=count, max_size=count)


@settings(derandomize=True, deadline=None, max_examples=40)
@given(reals(3, 3), reals(2, 3))
def test_the_dif_layer_is_scipys_filter(b, reflection):
    dif, x = layer(b, reflection), np.random.default_rng(0).normal(size=(2, 20, 3))
    expected = lfilter(b, dif.a.numpy(), x, axis=1)
    assert dif(torch.from_numpy(x)).numpy() == pytest.approx(expected, abs=1e-8)


@settings(derandomize=True, deadline=None)
@given(reals(2, 1024))
def test_no_parameters_put_a_pole_outside_the_unit_circle(reflection):
    assert np.abs(np.roots(layer([1.0, 0, 0], reflection).a.numpy())).max() < 1


def test_attention_is_convolution_filter_sigmoid_and_product():
    attention, x = (
        CompressedAttention(3, frames=4, gain=2).requires_grad_(False),
        torch.randn(8, 3, 5, 5),
    )
    signal = attention.compress(x).reshape(2, 4, 1, 5, 5).numpy()
    gate = 1 / (1 + np.exp(-lfilter([2, -2], [1], signal, axis=1)))
    assert attention(x).numpy() == pytest.approx(x.numpy() * gate.reshape(8, 1, 5, 5), abs=1e-5)


def test_the_paper_preset_has_the_shapes_of_figure_3():
    with torch.device("meta"):
        net, shapes = EulerNet(Preset.load("paper").eulernet), []
        for module in [net.stem, *net.stages, *net.residuals, net.head]:
            module.register_forward_hook(
                lambda _, i, o: shapes.append((i[0].shape[1], *o.shape[1:]))
            )
        assert net(torch.zeros(1, 4, 256, 256, 3, dtype=torch.uint8)).shape == (1, 32, 32)
    assert shapes == [
        (3, 64, 256, 256),
        (64, 128, 128, 128),
        (128, 128, 64, 64),
        (128, 128, 32, 32),
        (128, 128, 128, 128),
        (128, 128, 64, 64),
        (384, 1, 32, 32),
    ]
    assert [sum(isinstance(m, DifLayer) for m in stage.modules()) for stage in net.stages] == [
        3,
        4,
        3,
    ]


def test_earlier_frames_reach_the_map_and_other_windows_do_not():
    torch.manual_seed(0)
    net = EulerNet(Preset.load("smoke").eulernet).eval()
    windows = torch.randint(256, (2, 4, 16, 16, 3), dtype=torch.uint8)
    changed = windows.clone()
    changed[0, 2] = 0
    assert not torch.equal(net(windows)[0], net(changed)[0])
    assert torch.equal(net(windows)[1], net(changed)[1])

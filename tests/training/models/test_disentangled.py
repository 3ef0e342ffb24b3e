import pytest
import torch
from torch import nn

from livegate_training.methods.frame import frame_modules
from livegate_training.models.disentangled import LIVE_LEVEL, MapNet
from livegate_training.preset import Preset


@pytest.fixture
def paper():
    with torch.device("meta"):
        yield frame_modules(Preset.load("paper").frame, pretrained=False)


def convolutions(module, call):
    """(channels, size) after each convolution, in the order that they run."""
    seen = []
    for layer in module.modules():
        if isinstance(layer, nn.Conv2d):
            assert (layer.kernel_size, layer.stride) == ((3, 3), (1, 1))
            layer.register_forward_hook(lambda _, __, out: seen.append(tuple(out.shape[1:3])))
    call()
    return seen


def test_the_lbp_net_is_table_1s(paper):
    net = paper["net"]
    found = convolutions(net.lbp, lambda: net(torch.zeros(2, 256, 256, 3, dtype=torch.uint8)))
    assert found == [(384, 32), (128, 32), (64, 32), (1, 32)]


def test_the_depth_net_is_table_1s(paper):
    depth = paper["net"].depth
    stages = [(channels, size) for size in (256, 128, 64) for channels in (128, 196, 128)]
    found = convolutions(depth, lambda: depth(torch.zeros(2, 3, 256, 256)))
    assert found == [(64, 256), *stages, (128, 32), (64, 32), (1, 32)]
    assert depth[1].blocks[0][0].in_channels == 3 * 128


def test_the_discriminators_are_table_1s_at_two_scales(paper):
    both, image = paper["discriminators"], torch.zeros(2, 3, 256, 256)
    found = convolutions(both, lambda: both(image))
    assert found == [(64, 256), (128, 128), (256, 64), (64, 128), (128, 64), (256, 32)]
    assert [logits.shape for logits in both(image)] == [(2, 2), (2, 2)]


def test_both_features_are_32_square_and_decode_to_an_image(paper):
    net, translator, image = paper["net"], paper["translator"], torch.zeros(2, 3, 256, 256)
    shared = net.shared(image)
    liveness, (content, shortcuts) = net.liveness(shared), translator.encode(image, shared)
    assert liveness.shape[2:] == content.shape[2:] == (32, 32)
    assert [shortcut.shape[2] for shortcut in shortcuts] == [256, 128, 64]
    assert translator.decode(image, content, shortcuts, liveness).shape == image.shape


def test_the_paper_preset_has_the_papers_weights_and_run():
    preset = Preset.load("paper").frame
    assert dict(preset.weights) == {"image": 10, "latent": 1, "depth": 1, "lbp": 2, "norm": 0}
    run = preset.disentangle
    assert (run.learning_rate, run.batch, run.decay, run.weight_decay) == (1e-5, 4, "none", 0)


def test_a_scaled_maps_norm_is_its_magnitude_whatever_its_pattern():
    net, features = MapNet(4, [4], "depth", scaled=True), torch.randn(3, 4, 8, 8)
    expected = LIVE_LEVEL * net.magnitude(features.mean((2, 3))).sigmoid()[:, 0]
    assert torch.allclose(net(features).abs().mean((1, 2)), expected)

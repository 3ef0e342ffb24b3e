"""Trains the frame model: the depth net first, then the paper's full objective with it frozen."""

from pathlib import Path
from typing import cast

import torch
from numpy.random import Generator
from torch import Tensor, nn

from livegate_training.data.crops import FIELDS, Crops
from livegate_training.data.manifest import Manifest
from livegate_training.methods.bank import Bank
from livegate_training.methods.losses import (
    adversarial_loss,
    log_loss,
    map_loss,
    norm_loss,
    reconstruction_loss,
)
from livegate_training.methods.method import Batch, Losses, Method, Objective, Stage, collate
from livegate_training.models.backbone import Tokens
from livegate_training.models.disentangled import LIVE_LEVEL, Discriminators, FrameNet, Translator
from livegate_training.models.layers import to_image
from livegate_training.preset import FramePreset, Target, View


def frame_modules(preset: FramePreset, pretrained: bool) -> nn.ModuleDict:
    net = FrameNet(preset, pretrained and bool(preset.backbone and preset.backbone.pretrained))
    modules = nn.ModuleDict({"net": net})
    if preset.disentangle.steps:
        modules["translator"] = Translator(preset, net)
        modules["discriminators"] = Discriminators(
            preset.discriminator_widths, preset.views[0].size
        )
    return modules


class FrameMethod(Method):
    """The translation trains on the first view; pretraining takes them all."""

    def __init__(
        self, preset: FramePreset, manifest: Manifest, pretrained: bool, seed: int, cache: Path
    ) -> None:
        stills = [s for s in manifest.stills if s.split == "train" and s.label and s.faces]
        self.recordings, self._preset = stills, preset
        self._crops = Crops(manifest, stills, preset)
        self.modules = frame_modules(preset, pretrained)
        self._net = cast(FrameNet, self.modules["net"])
        self._generated = torch.empty(0)
        self._bank = None
        if preset.backbone and preset.backbone.bank:
            self._bank = Bank(cache, preset.backbone.bank, seed, self._draw, self._net.shared)

    def stages(self) -> list[Stage]:
        preset, net, bank = self._preset, self._net, self._bank
        encoder = [net.shared, net.liveness, net.lbp]
        pretrained = nn.ModuleList([net.depth, *(encoder if preset.pretrain_lbp else ())])
        objectives = [Objective(pretrained, self._pretraining_losses)]
        draw, prepare = (bank.draw, bank.fill) if bank else (self._draw, None)
        stages = [Stage("pretrain", preset.pretrain, draw, objectives, prepare)]
        if preset.disentangle.steps:
            generator = nn.ModuleDict(
                {"backbone": nn.ModuleList(encoder), "translator": self.modules["translator"]}
            )
            # A few pairs are too few for the statistics that a backbone's readers keep.
            steady = encoder if preset.backbone else []
            alternating = [
                Objective(generator, self._generator_losses, steady),
                Objective(self.modules["discriminators"], self._discriminator_losses),
            ]
            stages.append(Stage("disentangle", preset.disentangle, self._draw_pairs, alternating))
        return stages

    def _draw(self, rng: Generator, count: int, view: View | None = None) -> Batch:
        """Live faces and attacks in turn."""
        views = [view for view in self._preset.views if view.scales]
        view = view or views[rng.integers(len(views))]
        return collate(FIELDS, [self._crops.draw(rng, view, i % 2 == 0) for i in range(count)])

    def _draw_pairs(self, rng: Generator, count: int) -> Batch:
        return self._draw(rng, count - count % 2, self._preset.views[0])

    def _supervise(self, predicted: Tensor, target: Target, batch: Batch, live: Tensor) -> Tensor:
        """`predicted` may hold several rounds of the batch's pictures, each as `live` says."""
        if target == "binary":
            return log_loss(predicted.flatten(), live)
        if_live = torch.ones_like(batch["lbp"]) if target == "ones" else batch[target]
        if_live = if_live.repeat(len(live) // len(if_live), 1, 1)
        if not self._net.scaled:
            return map_loss(predicted, if_live, live)
        if_live = LIVE_LEVEL * if_live / if_live.mean((1, 2), keepdim=True).clamp(min=1e-3)
        decisive = self._preset.weights.norm * norm_loss(predicted, live)
        return map_loss(predicted, if_live, live) + decisive

    def _lbp_loss(self, liveness: Tensor, batch: Batch) -> Tensor:
        predicted, target = self._net.lbp(liveness), self._preset.liveness_target
        return self._preset.weights.lbp * self._supervise(predicted, target, batch, batch["live"])

    def _depth_loss(self, predicted: Tensor, batch: Batch, live: Tensor) -> Tensor:
        preset = self._preset
        return preset.weights.depth * self._supervise(predicted, preset.image_target, batch, live)

    def _pretraining_losses(self, batch: Batch) -> Losses:
        net, with_lbp = self._net, self._preset.pretrain_lbp
        if self._bank:
            shared = Tokens(batch["summary"], batch["grid"])
            depth = net.depth(shared)
        else:
            image = to_image(batch["pixels"])
            shared = net.shared(image)
            depth = net.depth_map(image, shared)
        losses = {"depth": self._depth_loss(depth, batch, batch["live"])}
        return losses | ({"lbp": self._lbp_loss(net.liveness(shared), batch)} if with_lbp else {})

    def _generator_losses(self, batch: Batch) -> Losses:
        """Equation 8. Each live A is followed by an attack B, with which it swaps liveness."""
        net, weights, live = self._net, self._preset.weights, batch["live"]
        translator = cast(Translator, self.modules["translator"])
        image = to_image(batch["pixels"])
        shared = net.shared(image)
        liveness, (content, shortcuts) = net.liveness(shared), translator.encode(image, shared)
        partners = liveness.unflatten(0, (-1, 2)).flip(1).flatten(0, 1)
        rebuilt = translator.decode(image, content, shortcuts, liveness)  # A', B'
        swapped = translator.decode(image, content, shortcuts, partners)  # A_b, B_a
        again = net.shared(swapped)
        latent = torch.cat([partners.flatten(1), content.flatten(1)], 1)
        latent_again = [net.liveness(again), translator.encode(swapped, again)[0]]
        depth = torch.cat([net.depth_map(rebuilt), net.depth_map(swapped, again)])
        generated = torch.cat([rebuilt, swapped])
        self._generated = generated.detach()
        return {
            "gen": adversarial_loss(self.modules["discriminators"](generated), real=True),
            "image": weights.image * reconstruction_loss(rebuilt, image),
            "latent": weights.latent
            * reconstruction_loss(torch.cat([part.flatten(1) for part in latent_again], 1), latent),
            "depth": self._depth_loss(depth, batch, torch.cat([live, 1 - live])),
            "lbp": self._lbp_loss(liveness, batch),
        }

    def _discriminator_losses(self, batch: Batch) -> Losses:
        """Equation 6. One pass, so that batch norm cannot tell the real from the generated."""
        image = to_image(batch["pixels"])
        logits = self.modules["discriminators"](torch.cat([image, self._generated]))
        real, generated = [s[: len(image)] for s in logits], [s[len(image) :] for s in logits]
        return {"dis": adversarial_loss(real, real=True) + adversarial_loss(generated, real=False)}

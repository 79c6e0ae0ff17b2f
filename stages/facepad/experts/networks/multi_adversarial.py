"""Multi-adversarial discriminative deep domain generalisation (Shao et al., 2019)."""

from typing import TYPE_CHECKING

import torch
from torch import Tensor, nn
from torch.nn import functional

from facepad.experts.networks.network import Network, Objective, Step, cells
from facepad.experts.networks.scratch import Extractor, conv, embedder
from facepad.experts.networks.triplets import distances, hardest_triplets

if TYPE_CHECKING:
    from facepad.experts.maddg import Maddg

EMBEDDING = 128


def with_hsv(images: Tensor) -> Tensor:
    """From (..., 3) uint8 RGB to (..., 6) in [0, 1]."""
    rgb = images / 255
    value, brightest = rgb.max(dim=-1, keepdim=True)
    chroma = value - rgb.amin(dim=-1, keepdim=True)
    leaning = (rgb.roll(-1, -1) - rgb.roll(1, -1)).gather(-1, brightest) / chroma.clamp(min=1e-6)
    return torch.cat([rgb, (2 * brightest + leaning) / 6 % 1, chroma / value.clamp(min=1e-6), value], dim=-1)


class MultiAdversarial(Network):
    """A batch is (N, H, W, 3) images and their depth maps, which only the loss reads."""

    def __init__(self, method: "Maddg") -> None:
        super().__init__()
        self.method, self.extractor = method, Extractor(6, method.width)
        self.embedder, self.width = embedder(self.extractor.width), 4 * self.extractor.width
        self.embedding = nn.Linear(self.width, EMBEDDING)
        self.head = nn.Sequential(nn.ReLU(), nn.Linear(EMBEDDING, 2))
        self.to(memory_format=torch.channels_last)

    def tokens(self, batch: list[Tensor]) -> Tensor:
        return cells(self.embedder(self.extractor(with_hsv(batch[0]))[-1]))

    def classify(self, tokens: Tensor) -> Tensor:
        return self.head(self.embedding(tokens.mean(dim=1)))

    def objective(self, groups: int) -> Objective:
        return MultiAdversarialLoss(self.method, groups)


def _discriminator(channels: int) -> nn.Module:
    return nn.Sequential(
        nn.Conv2d(channels, 2 * channels, 4, 2, 1),
        nn.LeakyReLU(0.2),
        nn.Conv2d(2 * channels, 4 * channels, 4, 2, 1),
        nn.LeakyReLU(0.2),
        nn.Conv2d(4 * channels, 1, 3, 1, 1),
    )


def dual_force_triplets(features: Tensor, targets: Tensor, domains: Tensor, count: int, method: "Maddg") -> Tensor:
    """An anchor's hardest triplet in each other domain, and more lightly in its own."""
    apart, same = distances(features), targets[:, None] == targets
    positives = same & ~torch.eye(len(targets), dtype=torch.bool, device=targets.device)
    within = domains[:, None] == domains
    across = (domains == torch.arange(count, device=domains.device)[:, None])[:, None, :] & ~within
    inside = hardest_triplets(apart, positives & within, ~same & within, method.margin_within)
    return hardest_triplets(apart, positives & across, ~same & across, method.margin) + method.weight_within * inside


class MultiAdversarialLoss(Objective):
    """First each source's own network learns that source. Then the shared one must pass for each of them."""

    def __init__(self, method: "Maddg", domains: int) -> None:
        super().__init__()
        self.method, self.domains, channels = method, domains, 2 * method.width
        rivals = range(domains if domains > 1 else 0)
        self.specialists = nn.ModuleList(MultiAdversarial(method) for _ in rivals)
        self.discriminators = nn.ModuleList(_discriminator(channels) for _ in rivals)
        last = nn.Conv2d(method.width, 1, 3, 1, 1)
        self.depth = nn.Sequential(conv(3 * channels, channels), conv(channels, method.width), last)

    def forward(self, network: MultiAdversarial, step: Step) -> Tensor:
        images, depths = step.inputs
        own = [step.groups == domain for domain in range(len(self.specialists))]
        present = [domain for domain, members in enumerate(own) if members.any()]
        if present and step.epoch <= self.method.source_epochs:
            losses = [
                functional.cross_entropy(self.specialists[d]([images[own[d]]]), step.targets[own[d]]) for d in present
            ]
            return torch.stack(losses).mean()

        pixels = with_hsv(images)
        maps = network.extractor(pixels)
        embedding = network.embedding(network.embedder(maps[-1]).mean(dim=(2, 3)))
        loss = functional.cross_entropy(network.head(embedding), step.targets)
        unit = functional.normalize(embedding.float())
        loss = loss + dual_force_triplets(unit, step.targets, step.groups, self.domains, self.method)
        drawn = self.depth(torch.cat([functional.avg_pool2d(each, 4 >> i) for i, each in enumerate(maps)], dim=1))
        loss = loss + functional.mse_loss(drawn[:, 0].float(), depths * step.targets[:, None, None])
        for domain in present:
            loss = loss + self.adversarial(domain, pixels[own[domain]], maps[-1]) / len(present)
        return loss

    def adversarial(self, domain: int, pixels: Tensor, shared: Tensor) -> Tensor:
        """Least squares. The first term teaches the shared extractor alone, and the others the discriminator alone."""
        discriminator, specialist = self.discriminators[domain], self.specialists[domain].eval()
        with torch.no_grad():
            real = specialist.get_submodule("extractor")(pixels)[-1]
        frozen = {name: weight.detach() for name, weight in discriminator.named_parameters()}
        fooling = (torch.func.functional_call(discriminator, frozen, shared).float() - 1).square().mean()
        telling = (discriminator(real).float() - 1).square().mean() + discriminator(
            shared.detach()
        ).float().square().mean()
        return fooling + telling / 2

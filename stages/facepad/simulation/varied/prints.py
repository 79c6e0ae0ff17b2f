"""Print attacks: ink on paper, whole or with the eyes cut out."""

from collections.abc import Iterator

import cv2
import numpy as np

from facepad.frames.warping import Image
from facepad.simulation.randomness import Rng, halftone, log_uniform, maybe_uniform, to_uint8, value_noise
from facepad.simulation.scenes import CANVAS, FACE, SHAPE
from facepad.simulation.varied import filters
from facepad.simulation.varied.augment import AugmentedScene
from facepad.simulation.varied.filters import Field, Recompression, X, Y, gaussian_blur, ramp
from facepad.simulation.varied.overlays import Overlay, RoundedRect, add_hands
from facepad.simulation.varied.ranges import ArtefactRates
from facepad.simulation.varied.screens import reflection


def render_print(augmented: AugmentedScene, index: int, rates: ArtefactRates, rng: Rng) -> Image:
    """Renders one of the scene's frames as a printed RGBA sheet."""
    ink = lay_ink(augmented(index), rates, rng)
    shape, overlay = RoundedRect.sample(rng), Overlay()
    if rng.random() < rates.edge + 0.15:
        if rng.random() < 0.25:
            head = gaussian_blur(augmented.scene.person_masks[index], rng.uniform(3, 8)) * (rng.uniform(0.6, 1.5) > Y)
            overlay.set_alpha(((head - rng.uniform(0.1, 0.5)) * 20).clip(0, 1))
        else:
            ink += (1 - ink) * (1 - shape.mask())[..., None]
            shape = shape.padded(maybe_uniform(rng, 0.65, 0.02, 0.4), maybe_uniform(rng, 0.65, 0.02, 0.4))
            overlay.set_alpha(shape.mask())
            add_hands(overlay, shape, rng)
    return overlay.to_sheet(on_paper(ink, rates, rng))


def lay_ink(frame: Image, rates: ArtefactRates, rng: Rng) -> Field:
    """The (H, W, 3) ink that a printer lays down for a frame, from 0 for black to 1."""
    ink: Field = gaussian_blur(Recompression(0.2, rng)(frame), rng.uniform(0, 0.9)).astype(np.float32) / 255
    gamut = filters.saturation_matrix(0 if rng.random() < 0.06 else rng.uniform(0.5, 1.15), 0.07, rng)
    gain = (log_uniform(rng, 0.7, 1.35) * rng.uniform(0.92, 1.08, 3)).astype(np.float32)
    ink = filters.s_curve(cv2.transform(ink, gamut).clip(0, 1) ** gain, rng.uniform(-0.2, 0.35))
    ink += _print_texture(rates, rng) * (0.15 + 3.4 * ink * (1 - ink))
    return ink


def on_paper(ink: Field, rates: ArtefactRates, rng: Rng) -> Image:
    """The ink as a camera sees it."""
    # Paper is neither as white as a highlight nor as black as a shadow, and it takes the room's light as one plane.
    paper = rng.uniform(0.68, 0.98) * np.sqrt(filters.colour_cast(rng.normal(-0.05, 0.2), rng.normal(0, 0.05)))
    black = rng.uniform(0.05, 0.26) * np.sqrt(filters.colour_cast(rng.normal(0, 0.4), rng.normal(0, 0.15)))
    seen = (black + ink.clip(0, 1) * (paper - black)) * _paper_shading(rng)[..., None]
    return to_uint8(255 * np.sqrt(seen**2 + reflection(rates.gloss, rng)))


def _print_texture(rates: ArtefactRates, rng: Rng) -> Field:
    """A print's (H, W, 3) texture: each ink's halftone screen, the paper's grain, and a print head's lines."""
    dots = rng.uniform(0.004, 0.025) * value_noise((*SHAPE, 3), rng.uniform(1.2, 3), rng)
    if depth := maybe_uniform(rng, rates.halftone, 0.01, 0.05):
        period = rng.uniform(2.3, 4.5)
        dots += depth * np.stack([halftone(SHAPE, period, rng) for _ in "cmy"], axis=2)
    lines = maybe_uniform(rng, 0.4, 0.005, 0.03) * value_noise((CANVAS, 1, 3), log_uniform(rng, 1.5, 8), rng)
    return dots + (lines + lines[..., :1]).swapaxes(0, rng.integers(2)) / 2


def _paper_shading(rng: Rng) -> Field:
    """The paper's (H, W) shading, from the light's falloff, ripples and folds."""
    shade = 1 + rng.uniform(0, 0.14) * ramp(rng) + maybe_uniform(rng, 0.5, 0, 0.04) * value_noise(SHAPE, 45, rng)
    for _ in range(rng.choice([0, 0, 1, 3])):
        distance = ramp(rng) + rng.uniform(-0.8, 0.8)
        shade += rng.uniform(0.02, 0.08) * np.tanh(150 * distance) * np.exp(-np.abs(distance) / 0.3)
    return shade


def render_cut_print(augmented: AugmentedScene, rates: ArtefactRates, rng: Rng) -> Iterator[Image]:
    """Renders a cut-photo attack: the attacker blinks behind two holes, in the paper's shadow."""
    frames, eyes = augmented.scene.frames, augmented.scene.eyes
    index = int(rng.integers(len(frames)))
    sheet, holes = render_print(augmented, index, rates, rng), np.zeros(SHAPE, np.float32)
    across, down, power = rng.uniform(0.09, 0.17), rng.uniform(0.04, 0.08), rng.choice([2, 2, 6])
    for x, y in ((eyes[index] - CANVAS / 2) / FACE).tolist():
        reach = np.abs((X - x) / across) ** power + np.abs((Y - y) / down) ** power
        holes = np.maximum(holes, (5 * (1 - reach + 0.1 * value_noise(SHAPE, 8, rng))).clip(0, 1), dtype=np.float32)
    shadow = to_uint8(255 * rng.uniform(0.55, 1) * gaussian_blur(holes, 2.5))[..., None].repeat(3, axis=2)
    offset = rng.normal(0, 1.5, 2)
    for frame, theirs in zip(frames, eyes, strict=True):
        shift = np.column_stack([np.eye(2), (eyes[index] - theirs).mean(axis=0) + offset])
        behind = cv2.multiply(cv2.warpAffine(frame, shift, SHAPE), shadow, scale=1 / 255)
        yield np.asarray(cv2.blendLinear(sheet, cv2.cvtColor(behind, cv2.COLOR_RGB2RGBA), 1 - holes, holes))

"""The effects that a method's `augment` asks for. Each is drawn once for an example, and holds for all its parts."""

from collections.abc import Callable
from functools import partial
from typing import Any, NamedTuple

import numpy as np
import simplejpeg
import torch
from numpy.typing import NDArray
from torch import Tensor
from torchvision.transforms.v2 import functional

from facepad.experts.readers import Content, Reader
from facepad.simulation.varied.recapture import Medium, as_print, as_screen
from facepad.training.config import Augment

Rng = np.random.Generator
Array = NDArray[Any]
Effect = Callable[[Array, Content], Array]
PIXELS = ("frames", "clip")
MAX_HUE_SHARE = 0.1
"""Of `colour_strength`. Skin that changes its hue by more no longer looks like skin."""


class Box(NamedTuple):
    """A square in fractions of the view's side."""

    top: float
    left: float
    side: float

    @classmethod
    def draw(cls, area: float, rng: Rng) -> Box:
        top, left = rng.uniform(0, 1 - area**0.5, 2).tolist()
        return cls(top, left, area**0.5)

    def in_pixels(self, size: int) -> tuple[int, int, int, int]:
        """Top, left, height and width."""
        side = max(round(self.side * size), 1)
        return min(round(self.top * size), size - side), min(round(self.left * size), size - side), side, side

    def corner(self) -> Array:
        """Its top left corner among aligned landmarks, whose square spans -1 to 1."""
        return np.array([2 * self.left - 1, 2 * self.top - 1], np.float32)


class Augmenter:
    """Augments a reader's examples. All that is random comes from the example's own generator."""

    def __init__(self, settings: Augment, reader: Reader, screens_play: bool) -> None:
        """Without `screens_play`, a simulated screen shows one frame, as the movement task needs of an attack."""
        self._settings, self._reader, self._screens_play = settings, reader, screens_play

    def medium(self, rng: Rng) -> Medium | None:
        """What a live example is recaptured from, to stand in for an attack; None if the real attack is to be used."""
        draw, settings = rng.random(), self._settings
        return as_print if draw < settings.prints else as_screen if draw < settings.prints + settings.screens else None

    def __call__(self, example: Any, medium: Medium | None, rng: Rng) -> Any:
        if medium:
            still = medium is as_print or not self._screens_play
            example = self._reader.each_part(example, partial(_recapture, medium(rng), still))
        for effect in self._draw(rng):
            example = self._reader.each_part(example, effect)
        return example

    def _draw(self, rng: Rng) -> list[Effect]:
        settings, effects = self._settings, list[Effect]()
        if rng.random() < settings.crop:
            effects.append(partial(_crop, Box.draw(rng.uniform(settings.crop_area, 1), rng)))
        if rng.random() < settings.colour:
            effects.append(_on_pixels(partial(_colour, *(settings.colour_strength * rng.uniform(-1, 1, 4)).tolist())))
        if rng.random() < settings.blur:
            effects.append(_on_pixels(partial(_blur, settings.blur_sigma * rng.uniform(0.1, 1))))
        if rng.random() < settings.compression:
            effects.append(partial(_compress, int(rng.integers(settings.jpeg_quality, 101))))
        if rng.random() < settings.erase:
            effects.append(partial(_erase, Box.draw(settings.erase_area * rng.uniform(0.1, 1), rng)))
        return effects


def _as_planes(transform: Callable[[Tensor], Tensor], part: Array) -> Array:
    """Applies one of torchvision's transforms, which want channels first, to (..., H, W, C)."""
    return transform(torch.tensor(part).movedim(-1, -3)).movedim(-3, -1).contiguous().numpy()


def _on_pixels(transform: Callable[[Tensor], Tensor]) -> Effect:
    return lambda part, content: _as_planes(transform, part) if content in PIXELS else part


def _colour(brightness: float, contrast: float, saturation: float, hue: float, planes: Tensor) -> Tensor:
    planes = functional.adjust_contrast(functional.adjust_brightness(planes, 1 + brightness), 1 + contrast)
    return functional.adjust_hue(functional.adjust_saturation(planes, 1 + saturation), MAX_HUE_SHARE * hue)


def _blur(sigma: float, planes: Tensor) -> Tensor:
    reach = min(round(3 * sigma) + 1, planes.shape[-1] - 1)
    return functional.gaussian_blur(planes, [2 * reach + 1] * 2, [sigma] * 2)


def _each_frame(change: Callable[[Array, int], Array], part: Array) -> Array:
    frames = part.reshape(-1, *part.shape[-3:])
    return np.stack([change(frame, index) for index, frame in enumerate(frames)]).reshape(part.shape)


def _compress(quality: int, part: Array, content: Content) -> Array:
    def through_jpeg(frame: Array, index: int) -> Array:
        return simplejpeg.decode_jpeg(simplejpeg.encode_jpeg(np.ascontiguousarray(frame), quality, "RGB", "420"))

    return _each_frame(through_jpeg, part) if content in PIXELS else part


def _crop(box: Box, part: Array, content: Content) -> Array:
    """Enlarges the box to the whole view. Flow and landmarks become those of the enlarged video."""
    if content == "landmarks":
        return (part - box.corner()) / np.float32(box.side) - 1
    if content == "map":
        return _crop(box, part[..., None], "frames")[..., 0]
    size = part.shape[-2]
    place = box.in_pixels(size)
    enlarged = _as_planes(lambda planes: functional.resized_crop(planes, *place, [size, size]), part)
    return enlarged * np.asarray(size / place[-1], part.dtype) if content == "flow" else enlarged


def _erase(box: Box, part: Array, content: Content) -> Array:
    """Hides the box behind something black and still. A map is a target of the loss, and stays."""
    if content == "landmarks":
        rest = part.mean(axis=0)
        hidden = ((rest >= box.corner()) & (rest < box.corner() + 2 * box.side)).all(axis=1, keepdims=True)
        return np.where(hidden, rest, part)
    place = box.in_pixels(part.shape[-2])
    return part if content == "map" else _as_planes(lambda x: functional.erase(x, *place, x.new_zeros(())), part)


def _recapture(render: Callable[[Array, int], Array], still: bool, part: Array, content: Content) -> Array:
    if content == "clip" and still:
        return render(part[0], 0)[None].repeat(len(part), axis=0)
    if content in PIXELS:
        return _each_frame(render, part)
    if still and content == "landmarks":
        return part[:1].repeat(len(part), axis=0)
    return np.zeros_like(part) if still and content == "flow" else part

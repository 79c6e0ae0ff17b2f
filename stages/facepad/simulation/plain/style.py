"""One clip in the plain style."""

from collections.abc import Iterable

from facepad.frames.warping import Image
from facepad.simulation.holding import bent
from facepad.simulation.plain.camera import CAMERAS, film
from facepad.simulation.plain.media import displayed, printed
from facepad.simulation.randomness import Rng, Signal
from facepad.simulation.recording import Footage
from facepad.simulation.scenes import Actor


class Take:
    def __init__(self, actor: Actor, clock: Signal, domain: str, rng: Rng) -> None:
        self._scene, self._camera = actor(clock, rng), CAMERAS[domain]
        self._times = clock[: len(self._scene)]

    def film(self, kind: str, rng: Rng) -> Footage:
        (medium, lens), camera = rng.spawn(2), self._camera
        frames = film(self._present(kind, medium), self._times, camera, lens)
        return Footage(frames, camera.width, camera.height, camera.crf)

    def _present(self, kind: str, rng: Rng) -> Iterable[Image]:
        scene = self._scene
        photo = scene[rng.integers(len(scene))]
        match kind:
            case "bona_fide":
                return scene
            case "print_flat":
                return [printed(photo, rng)] * len(scene)
            case "print_bent":
                return bent(printed(photo, rng), self._times, rng)
            case "screen_photo":
                return list(displayed([photo], rng)) * len(scene)
            case "replay":
                return displayed(scene, rng)
        raise LookupError(kind)

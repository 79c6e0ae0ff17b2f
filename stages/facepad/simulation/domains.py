"""The four cameras with their lighting, and the five clips that are filmed under each."""

from typing import NamedTuple

from facepad.datasets.videos import ATTACK, BONA_FIDE, Video


class Domain(NamedTuple):
    width: int
    height: int
    exposure: float
    gamma: float
    white: tuple[float, float, float]
    side_light: float
    """How much brighter one edge of the frame is than its middle."""
    blur: float
    noise: float
    crf: int
    """H.264's rate factor: higher is coarser."""


DOMAINS = {
    "office_webcam": Domain(320, 240, 1.0, 1.0, (0.98, 1.02, 0.97), 0.05, 0.6, 2.0, 22),
    "daylight_phone": Domain(256, 336, 1.1, 0.9, (0.96, 1.0, 1.06), 0.15, 0.35, 1.0, 19),
    "dim_laptop": Domain(336, 256, 0.65, 1.1, (1.1, 0.98, 0.82), 0.2, 0.7, 3.5, 23),
    "window_tablet": Domain(288, 288, 0.9, 1.2, (1.02, 1.0, 1.0), 0.45, 0.5, 1.5, 25),
}
# Each kind of clip, and its attack type.
KINDS = {
    "bona_fide": "",
    "print_flat": "print",
    "print_bent": "print",
    "screen_photo": "screen_photo",
    "replay": "replay",
}


def domains_for(number: int, count: int) -> list[str]:
    """The `count` domains of the `number`-th source. Sources take turns, so all four are used evenly."""
    names = list(DOMAINS)
    return [names[(number + turn) % len(names)] for turn in range(count)]


def clips_of(source: Video, number: int, count: int, stem: str) -> dict[str, dict[str, Video]]:
    """For each of the source's domains and each kind, the clip. It inherits the source's subject and split."""
    return {
        domain: {
            kind: Video(
                dataset=source.dataset,
                path=f"{stem}_{domain}_{kind}.mp4",
                subject=source.subject,
                label=ATTACK if attack else BONA_FIDE,
                attack=attack,
                domain=domain,
                split=source.split,
                simulated_from=source.simulated_from or source.sha256,
            )
            for kind, attack in KINDS.items()
        }
        for domain in domains_for(number, count)
    }

"""Fits an export's threshold to samples from the user's own camera, and writes that as a new export."""

from collections import Counter
from collections.abc import Collection
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from facepad.datasets.videos import Listing, Video
from facepad.detector.assessment import CALIBRATION, assess, fitted_on, hashed
from facepad.detector.bundle import CARD, LINEAGE, Bundle, inside, new_folder
from facepad.detector.detector import Detector
from facepad.errors import refuse
from facepad.evaluation.metrics import accepted
from facepad.evaluation.scores import Scores
from facepad.evaluation.targets import Rate, threshold_for
from facepad.lineage.steps import Step
from facepad.reporting.markdown import as_text
from facepad.store.files import read_json, write_json, write_text

DEFAULT_TARGET = 0.1
OLD_CARD = "\n\n---\n\n*The rest is the card from before calibration. Its threshold and figures no longer apply.*\n\n"


@dataclass(frozen=True)
class Calibration:
    """A new threshold, and what it was fitted on."""

    rate: Rate
    target: float
    threshold: float
    before: float
    videos: list[Video]
    scores: Scores

    def summary(self) -> list[str]:
        """What was done, as sentences."""
        kinds = Counter(video.attack or "bona fide" for video in self.videos)
        samples = ", ".join(f"{count} {kind}" for kind, count in sorted(kinds.items()))
        sentences = [
            f"The threshold is now {self.threshold:.6g}, not {self.before:.6g}, for a target {self.rate.upper()} of "
            f"{100 * self.target:g}% on samples like these: {samples}.",
            f"On them it {self._errors(self.threshold)}; before, it {self._errors(self.before)}.",
        ]
        if self.scores.bona_fide.all():
            sentences.append("No attack was given, so it is not known how many this threshold accepts.")
        return sentences

    def _errors(self, threshold: float) -> str:
        live, attacks = (self.scores.values[rows] for rows in (self.scores.bona_fide, ~self.scores.bona_fide))
        text = f"rejects {len(live) - accepted(live, threshold)} of {len(live)} bona fide"
        return f"{text} and accepts {accepted(attacks, threshold)} of {len(attacks)} attacks" if len(attacks) else text


def calibrate(
    model: Path, listing: Listing, out: Path, target: tuple[Rate, float] | None, allow: Collection[str] = ()
) -> Calibration:
    """Writes `out`. Without a target, it is an APCER if there are attacks, and otherwise a BPCER."""
    with new_folder(out) as folder:
        bundle, detector = Bundle.load(model), Detector(model, allow=allow, safeguards=False)
        chain = read_json(inside(model, LINEAGE))
        videos = _unseen(listing, chain["steps"])
        scores = assess(detector, listing.folder, videos).scores
        rate, aim = target or ("bpcer" if scores.bona_fide.all() else "apcer", DEFAULT_TARGET)
        done = Calibration(rate, aim, threshold_for(scores, rate, aim), bundle.threshold, videos, scores)
        bundle.copy_files(model, folder)
        bundle.model_copy(update={"threshold": done.threshold}).save(folder)
        write_json(folder / LINEAGE, chain | {"steps": _with_step(chain["steps"], done)})
        write_text(folder / CARD, _card(bundle, done) + inside(model, CARD).read_text("utf-8").split(OLD_CARD)[-1])
    return done


def _unseen(listing: Listing, steps: list[dict[str, Any]]) -> list[Video]:
    """The distinct samples. One that the model was fitted on scores too well to tell how new ones do."""
    videos, learned = hashed(listing), fitted_on(steps)
    refuse("The detector was fitted on these. Leave them out:", [v.path for v in videos if v.sha256 in learned])
    distinct = {video.sha256: video for video in videos}
    both = [video.path for video in videos if video.label != distinct[video.sha256].label]
    refuse("Each of these has a copy with the other label:", both)
    return list(distinct.values())


def _with_step(steps: list[dict[str, Any]], done: Calibration) -> list[dict[str, Any]]:
    """The chain under a new first step. An earlier calibration decides nothing any more, and is dropped."""
    steps = [step for step in steps if step["name"] != CALIBRATION]
    facts = {"threshold": done.threshold, "target": {done.rate: done.target}}
    step = Step(CALIBRATION, facts, videos={video.path: video.sha256 for video in done.videos})
    return [vars(step) | {"inputs": [steps[0]["name"]]}, *steps]


def _card(bundle: Bundle, done: Calibration) -> str:
    blocks = [
        f"# `{bundle.method}`, calibrated to one camera",
        as_text(" ".join(done.summary())),
        "The weights are unchanged. Those counts are of the samples that set the threshold, so they are no test. The "
        "target holds on average for new samples of the same camera, light and people; frames of one short recording "
        f"say less than as many separate ones. `{LINEAGE}` names the samples.",
    ]
    return "\n\n".join(blocks) + OLD_CARD

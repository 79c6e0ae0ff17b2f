"""On simulated scores: how often the 95% intervals hold the truth, and chance sets off the shortcut's warning.

python benchmarks/intervals.py [--tests 1000]
"""

import argparse
from typing import NamedTuple

import numpy as np
from scipy.special import ndtr

from facepad.evaluation.comparison import compare
from facepad.evaluation.intervals import BOUNDED, bootstrap, intervals
from facepad.evaluation.notes import shortcut
from facepad.evaluation.rows import Row
from facepad.evaluation.scores import Scores

RESAMPLES = 1000
RIVAL = 0.7
"""The margin of the method that is compared with, as a share of the first's."""


class Population(NamedTuple):
    """People whose scores are normal with variance 1, at `margin` above the threshold 0 or, for attacks, below it."""

    margin: float
    correlation: float
    """The share of the variance that is the subject's own, and so the same in all of their samples."""
    samples: int
    """A subject's, of bona fide and of each attack type."""
    types: int = 2
    uneven: bool = False
    """Whether subjects have from 1 to many times that many samples."""

    def draw(self, subjects: int, rng: np.random.Generator) -> Scores:
        """A test set. A hard subject is hard in both classes, which is the worst case for HTER."""
        sizes = rng.geometric(1 / self.samples, subjects) if self.uneven else np.full(subjects, self.samples)
        people = np.tile(np.repeat(np.arange(subjects), sizes), 1 + self.types)
        kinds = np.repeat(np.arange(1 + self.types), sizes.sum())
        own, noise = rng.normal(size=subjects)[people], rng.normal(size=len(people))
        ease = self.margin + self.correlation**0.5 * own + (1 - self.correlation) ** 0.5 * noise
        names = people.astype(str)
        return Scores(kinds == 0, kinds.astype(str), np.where(kinds == 0, ease, -ease), names, names)

    def truth(self) -> dict[str, float]:
        error = float(ndtr(-self.margin))
        difference = error - float(ndtr(-self.margin * RIVAL))
        return {"hter": error, "acer": error, "auc": float(ndtr(self.margin * 2**0.5)), "difference": difference}


POPULATIONS = {
    "HTER 1%, independent samples": Population(2.33, 0, 2),
    "HTER 5%, subjects alike within": Population(1.645, 0.5, 5),
    "HTER 10%, a subject all right or all wrong": Population(1.28, 1, 20),
    "HTER 10%, uneven subjects": Population(1.28, 0.8, 10, uneven=True),
    "HTER 30%, five attack types": Population(0.524, 0.1, 2, types=5),
}


def coverage(population: Population, subjects: int, tests: int) -> dict[str, float]:
    """The share of simulated tests whose interval holds each true value, and the mean width of HTER's."""
    rng, truth, results = np.random.default_rng(subjects), population.truth(), []
    for _ in range(tests):
        first = [(population.draw(subjects, rng), 0.0)]
        # The rival is tested on the same subjects and samples, and its errors include the first's.
        scores = first[0][0]
        values = scores.values - np.where(scores.bona_fide, 1, -1) * population.margin * (1 - RIVAL)
        second = [(Scores(scores.bona_fide, scores.attacks, values, scores.subjects, scores.names), 0.0)]
        draws = bootstrap(first, RESAMPLES)
        found, paired = intervals(draws), compare(first, second, draws, bootstrap(second, RESAMPLES))
        held = {rate: found[f"{rate}_low"] <= truth[rate] <= found[f"{rate}_high"] for rate in BOUNDED}
        held["difference"] = paired["low"] <= truth["difference"] <= paired["high"]
        results.append(held | {"width": found["hter_high"] - found["hter_low"]})
    return {name: float(np.mean([result[name] for result in results])) for name in results[0]}


def false_alarms(population: Population, subjects: int, tests: int) -> float:
    """How often a control that knows nothing is said to do well, with so many subjects in dev and in test."""
    rng, row = np.random.default_rng(subjects), Row("p", "shortcut", "", {}, "", 0, "", "")
    splits = ([population.draw(subjects, rng) for _ in ("dev", "test")] for _ in range(tests))
    return float(np.mean([bool(shortcut(row, dev, test)[0]) for dev, test in splits]))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--tests", type=int, default=1000)
    tests = parser.parse_args().tests
    print("| Population | Subjects | HTER | ACER | AUC | Difference | Width of HTER's |\n|---|" + "---:|" * 6)
    for name, population in POPULATIONS.items():
        for subjects in (1, 3, 8, 20, 100):
            cells = (f"{100 * share:.1f}" for share in coverage(population, subjects, tests).values())
            print(f"| {name} | {subjects} | {' | '.join(cells)} |", flush=True)
    print("\n| The shortcut's false alarms | 1 subject | 3 | 8 | 20 |\n|---|" + "---:|" * 4)
    for correlation in (0, 0.1, 0.5):
        shares = (false_alarms(Population(0, correlation, 4, 1), subjects, tests) for subjects in (1, 3, 8, 20))
        print(f"| Correlation {correlation} | {' | '.join(f'{100 * share:.1f}' for share in shares)} |")


if __name__ == "__main__":
    main()

"""An export's model card: what it was trained on, and how it did on test."""

from collections import Counter
from collections.abc import Iterator
from importlib.metadata import version

from facepad.datasets.identities import RunId
from facepad.datasets.videos import Splits, noun_of
from facepad.detector.bundle import BACKBONES, FACE_MODELS, REQUIREMENTS, Bundle
from facepad.evaluation import caveats
from facepad.evaluation.intervals import bootstrap, intervals
from facepad.evaluation.metrics import rates_at
from facepad.evaluation.rows import TEST_RATES, Row
from facepad.reporting import wording
from facepad.reporting.markdown import as_text
from facepad.results.reader import Results
from facepad.results.records import STACKS

UNRECORDED = "not recorded in full by the version that trained it"


def model_card(results: Results, run: RunId, bundle: Bundle, conversion: str = "", given: bool = False) -> str:
    """`conversion` is what the check of an ONNX export found. `given` says that its threshold is the user's."""
    splits, row = results.index.splits[run.protocol.name], results.row_of(run)
    samples = noun_of(video for videos in splits.values() for video in videos) + "s"
    # Rows of release 0.1 have no caveats of their own.
    warnings = caveats.of_subjects(results.index, run.protocol.name) | row.caveats
    fixed = given or bundle.methods[run.method].get("threshold") == bundle.threshold
    blocks = [
        f"# `{run.method}` on `{run.protocol}`, seed {run.seed}",
        f"A face anti-spoofing detector, exported by facepad {version('facepad')}. "
        "Run it with `facepad predict THIS_FOLDER FILE...`, or `facepad.detector.Detector`."
        + "".join(f" It needs the class `{kind}`: install it, and pass `--allow`." for kind in bundle.foreign_kinds),
        "## What it was trained on",
        f"Data: **{caveats.origin(results.params, splits)}**. "
        f"{_fitting(results, run)}, and dev picks {'checkpoints' if fixed else 'checkpoints and the threshold'}.",
        _table(splits, samples),
        "## How it did on test",
        *(f"**{as_text(phrase.capitalize())}.** {as_text(sentences)}" for phrase, sentences in warnings.items()),
        _at_given(results, run, bundle.threshold) if given else _figures(results, run),
        *_how_it_runs(bundle, conversion),
        f"These figures hold for {noun_of(splits['test'])}s like the test split's. On other cameras, people and "
        "attacks, error rates are often many times higher, and what is learned from simulated attacks may not carry "
        "over to real ones at all.",
        f"Departures from its paper: {as_text(row.departures if _is_current(row) else UNRECORDED)}.",
        "## Contents",
        f"`lineage.json` names all {samples} behind it, by path and sha256. The datasets' licences may bind the "
        f"weights. `{FACE_MODELS}/` is from Google's MediaPipe, under the Apache License 2.0."
        + "".join(f" `{BACKBONES}/` has {as_text(name)}, under its own licence." for name in bundle.backbones)
        + " Its graphs hold pretrained weights, under their own licences." * bool(bundle.onnx),
    ]
    return "\n\n".join(blocks) + "\n"


def _how_it_runs(bundle: Bundle, conversion: str) -> Iterator[str]:
    if bundle.onnx == "int8":
        yield "**These figures are from before it was quantised.** `facepad evaluate` measures it as it is."
    if bundle.onnx:
        yield f"Its networks are ONNX graphs, and `{REQUIREMENTS}` lists all that it needs. {conversion}"
    yield f"A score of {bundle.threshold:.6g} or more is accepted unless a safeguard objects, which the figures omit."


def _is_current(row: Row) -> bool:
    """False for a row of release 0.1, which counted no subjects, had too narrow intervals, and missed departures."""
    return "subjects" in row.counts


def _fitting(results: Results, run: RunId) -> str:
    record = results.record(run)
    if record.parts:
        pooled = "Train and holdout fit" if results.index.splits[run.protocol.name]["holdout"] else "Train fits"
        return f"{pooled} the experts, their out-of-fold scores the stacker"
    if results.runs[run].level != STACKS:
        return "Train fits the model"
    return "Train fits the experts" + ", holdout any weights of the stacker" * ("holdout" in record.learned)


def _table(splits: Splits, samples: str) -> str:
    lines = [f"| Split | Datasets | Subjects | {samples.capitalize()} |", "| --- | --- | ---: | --- |"]
    for split, videos in splits.items():
        kinds = Counter(video.attack or "bona fide" for video in videos)
        known = all(video.subject_known for video in videos)
        cells = (
            split,
            ", ".join(sorted({video.dataset for video in videos})),
            str(len({(video.dataset, video.subject) for video in videos})) if known else "unknown",
            ", ".join(f"{count} {kind}" for kind, count in sorted(kinds.items())),
        )
        lines += [f"| {' | '.join(map(as_text, cells))} |"] * bool(videos)
    return "\n".join(lines)


def _at_given(results: Results, run: RunId, threshold: float) -> str:
    test = results.scores(run, "test")
    found = rates_at(test, threshold) | intervals(bootstrap([(test, threshold)], results.params.evaluate.resamples))
    return (
        f"At the threshold that was given to `facepad export`: {_rates(found)} HTER's 95% interval is "
        f"{found['hter_low']:.1%} to {found['hter_high']:.1%}. If test chose that threshold, these are too good."
    )


def _rates(metrics: dict[str, float]) -> str:
    rates = ", ".join(f"{rate.upper()} {metrics[rate]:.1%}" for rate in TEST_RATES)
    return f"{rates}. APCER is that of the worst attack type, and HTER pools them."


def _figures(results: Results, run: RunId) -> str:
    row, metrics = results.row_of(run), results.metrics(run)
    sentences = [_rates(metrics)]
    if _is_current(row) and "hter_low" in row.metrics:
        mean = f" of the mean of {len(row.seeds)} seeds" * (len(row.seeds) > 1)
        interval = f"{row.metrics['hter_low']:.1%} to {row.metrics['hter_high']:.1%}"
        sentences.append(f"Test has {as_text(wording.tested(row))}; HTER's 95% interval{mean} is {interval}.")
    if failures := row.counts.get("failures_to_acquire"):
        sentences.append(f"The figures count as rejected the {failures} in test without a usable face.")
    return " ".join(sentences + [f"Note: {as_text(row.note)}."] * bool(row.note))

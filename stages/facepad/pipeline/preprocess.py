"""The per-sample stages, which make what experts read: extract, align, flow and features."""

from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass
from functools import cache, partial
from pathlib import Path
from pkgutil import resolve_name
from typing import Any

from facepad.datasets.videos import Video
from facepad.experts.inputs import Landmarks
from facepad.features.features import Features, ViewFeatures
from facepad.params.schema import Boxes, BoxView, FlowView, Input, Request, View
from facepad.pipeline.applicability import readers_by_sample
from facepad.pipeline.inventory import find, presence_of, write_inventory
from facepad.pipeline.project import Project
from facepad.pipeline.stage import Need, Only, Stage, State, Task, require_unchanged
from facepad.results.records import Stored
from facepad.store.backbones import backbone_sha256
from facepad.store.keys import digest
from facepad.store.weights import MEDIAPIPE_FILES


@dataclass
class SampleStage(Stage):
    """Makes every input of one kind that the experts need, for each sample."""

    name: str
    makes: type[Input]
    function: str
    """What computes them, given `(sample, requests, params)`. By name, so that planning does not import it."""
    parent: Callable[[Any], Input | None]
    """The input that each is made from. What is made from the track, or from nothing, may also decode the sample."""
    table: str
    """In `results/`."""
    folder: str
    """In the store."""
    section: str | None = None
    """The section of params.yaml that `function` is given."""
    per_sample = True

    def compute(self, sample: Path, requests: Sequence[Request[Any]], params: Any) -> None:
        """Writes the requested entries. `params` is anything with the stage's section as an attribute."""
        resolve_name(self.function)(sample, requests, getattr(params, self.section) if self.section else None)

    def spec(self, project: Project, wanted: Input, *more_code: str) -> dict[str, Any]:
        """All that decides an input, besides the sample and the content of its parent."""
        parent = self.parent(wanted)
        spec = {"class": type(wanted).__name__, "settings": wanted, "from": parent.name if parent else ""}
        spec |= {self.section: getattr(project.params, self.section)} if self.section else {}
        spec |= {"weights": backbone_sha256(wanted.pretrained)} if wanted.pretrained else {}
        spec |= project.files_in(wanted)
        return spec | {"made_by": project.code.fingerprint(self.function, type(wanted), *more_code)}

    def _wanted(self, project: Project) -> list[Input]:
        reads = (each for expert in project.experts.values() for each in expert.reads)
        return [each for each in inputs_behind(reads) if isinstance(each, self.makes)]

    def _samples_of(self, project: Project, state: State, only: Only = None) -> dict[Input, list[str]]:
        """For each of its inputs, the samples of which some expert will read it."""
        index = state.index_of(project)
        readers = readers_by_sample(project, index)
        found: dict[Input, list[str]] = {wanted: [] for wanted in self._wanted(project)}

        @cache
        def lists_for(experts: frozenset[str]) -> list[list[str]]:
            inputs = inputs_behind(each for name in experts for each in project.experts[name].reads)
            return [found[each] for each in inputs if each in found]

        for sample in index.samples if only is None else filter(index.samples.__contains__, only):
            for samples in lists_for(readers[sample]):
                samples.append(sample)
        return found

    def settings(self, project: Project) -> dict[str, Any]:
        return {"makes": {wanted.name: self.spec(project, wanted) for wanted in self._wanted(project)}}

    def tasks(self, project: Project, state: State, only: Only = None) -> Iterator[Task]:
        copies = state.index_of(project).samples
        due: dict[str, list[tuple[Input, str, str]]] = defaultdict(list)
        waiting: dict[str, dict[str, Need]] = defaultdict(dict)
        for wanted, samples in self._samples_of(project, state, only).items():
            name, parent = wanted.name, self.parent(wanted)
            entries = self._entries(project, state, wanted, samples)
            state.entries[self.name] += [entry for _, entry in entries.values()]
            unseen = [
                (sample, name, entry)
                for sample, (_, entry) in entries.items()
                if not _is_known(state, sample, name, entry)
            ]
            # A job has few samples, and the memo lists them all.
            found = find(project, self.table if only is None else None, unseen)
            state.stored |= {(record.video, name): record for record in found}
            for sample in (sample for sample in samples if (sample, name) not in state.stored):
                if sample in entries:
                    due[sample].append((wanted, *entries[sample]))
                elif parent:
                    waiting[sample][name] = Need(stage_of(parent).name, sample)
        pending = list(due | waiting)
        for sample, file in zip(pending, project.files_of(copies[each][0] for each in pending), strict=True):
            task = partial(Task, sample, ", ".join(video.name for video in copies[sample]), self.name, file=file)
            if missing := due.get(sample):
                compute = partial(self._fill, project, sample, file, missing)
                yield task(compute, [entry for *_, entry in missing], makes=[wanted.name for wanted, *_ in missing])
            if needs := waiting.get(sample):
                yield task(needs=list(needs.values()), makes=list(needs))

    def _entries(self, project: Project, state: State, wanted: Input, samples: list[str]) -> dict[str, tuple[str, str]]:
        """For each sample whose key is known, the entries of the input's parent and of the input."""
        if wanted not in project.input_keys:
            project.input_keys[wanted] = digest(self.spec(project, wanted))
        key, parent = project.input_keys[wanted], self.parent(wanted)
        if parent is None:
            return {sample: ("", project.store.entry(self.folder, key, sample)) for sample in samples}
        name, decodes = parent.name, self._decodes(wanted)
        return {
            sample: (record.entry, project.store.entry(self.folder, key, sample if decodes else "", record.sha256))
            for sample in samples
            if (record := state.stored.get((sample, name)))
        }

    def _decodes(self, wanted: Input) -> bool:
        return isinstance(self.parent(wanted), Landmarks | None)

    def _fill(self, project: Project, sample: str, file: Path, missing: list[tuple[Input, str, str]]) -> None:
        if any(self._decodes(wanted) for wanted, *_ in missing):
            require_unchanged(file, sample)
        requests = [Request(wanted, project.store / parent, project.store / out) for wanted, parent, out in missing]
        self.compute(file, requests, project.params)

    def ensure(self, project: Project, stored: dict[tuple[str, str], Stored], video: Video, wanted: Input) -> Stored:
        """One input of one sample, outside a run. What the store lacks is made, and joins `stored`."""
        if (known := stored.get(key := (video.sha256, wanted.name))) and (project.store / known.entry).exists():
            return known
        if parent := self.parent(wanted):
            stage_of(parent).ensure(project, stored, video, parent)
        made_from, entry = self._entries(project, State(stored=stored), wanted, [video.sha256])[video.sha256]
        if not (found := find(project, None, [(*key, entry)])):
            self._fill(project, video.sha256, project.files_of([video])[0], [(wanted, made_from, entry)])
            found = find(project, None, [(*key, entry)])
        stored[key] = found[0]
        return found[0]

    def finish(self, project: Project, state: State) -> None:
        made = {wanted.name: samples for wanted, samples in self._samples_of(project, state).items()}
        write_inventory(project, self.table, (state.stored[sample, name] for name in made for sample in made[name]))

    def presence(self, project: Project) -> str | None:
        return presence_of(project, self.name, self.table)


def _is_known(state: State, sample: str, name: str, entry: str) -> bool:
    """Whether `state` already has this entry. It forgets another one under the same name."""
    if (record := state.stored.get((sample, name))) and record.entry != entry:
        del state.stored[sample, name]
    return (sample, name) in state.stored


class ExtractStage(SampleStage):
    """Its key also has the face models, and the detector that params.yaml names."""

    def spec(self, project: Project, wanted: Input, *more_code: str) -> dict[str, Any]:
        detector = f"facepad.faces.detectors.{project.params.extract.detector}"
        return super().spec(project, wanted, detector) | {"weights": MEDIAPIPE_FILES}


EXTRACT = ExtractStage(
    "extract", Landmarks, "facepad.faces.tracking.extract", lambda track: None, "tracks.csv", "tracks", "extract"
)
SAMPLE_STAGES = [
    EXTRACT,
    SampleStage(
        "align",
        View,
        "facepad.faces.views.cut_views",
        lambda view: Boxes() if isinstance(view, BoxView) else Landmarks(),
        "views.csv",
        "views",
        "align",
    ),
    SampleStage(
        "flow", FlowView, "facepad.flow.clips.compute_flows", lambda flow: flow.view, "flows.csv", "flow", "flow"
    ),
    SampleStage(
        "features",
        Features,
        "facepad.features.computing.compute_features",
        lambda features: features.view if isinstance(features, ViewFeatures) else Landmarks(),
        "features.csv",
        "features",
    ),
]
"""Each comes after those that make its parents. Snakemake's rules, lineage and prediction all follow this list."""


def stage_of(wanted: Input) -> SampleStage:
    return next(stage for stage in SAMPLE_STAGES if isinstance(wanted, stage.makes))


def made_from(reads: Iterable[Input]) -> list[Input]:
    """These inputs, and all that they are made from: each once, by name."""
    wanted: set[Input] = set()
    for each in reads:
        while each not in wanted:
            wanted.add(each)
            each = stage_of(each).parent(each) or each
    return sorted(wanted, key=lambda each: each.name)


def inputs_behind(reads: Iterable[Input]) -> list[Input]:
    """The same with the track, which every sample of a project gets."""
    return made_from([Landmarks(), *reads])


class Preparation:
    """Makes some inputs of one sample after another, outside any project. Their parents must be among them."""

    def __init__(self, inputs: Sequence[Input]) -> None:
        self._steps = [
            (stage, [(each, (stage.parent(each) or each).name, each.name) for each in own])
            for stage in SAMPLE_STAGES
            if (own := [each for each in inputs if isinstance(each, stage.makes)])
        ]

    def __call__(self, sample: Any, params: Any, folder: Any) -> None:
        """Writes each input that the folder lacks in it, under its name. The folder may be a `MemoryFolder`."""
        for stage, inputs in self._steps:
            requests = (Request(wanted, folder / parent, folder / name) for wanted, parent, name in inputs)
            if missing := [request for request in requests if not request.out.exists()]:
                stage.compute(sample, missing, params)


def prepare(sample: Path, reads: Sequence[Input], params: Any, folder: Path) -> None:
    """Makes what experts read of one file, and its track."""
    Preparation(inputs_behind(reads))(sample, params, folder)

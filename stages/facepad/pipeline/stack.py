"""The stack stage: fits each level-1 method on its experts' scores of holdout, or of the inner folds."""

from collections.abc import Iterator
from functools import partial
from itertools import product
from pkgutil import resolve_name
from typing import Any

from facepad.datasets.identities import ProtocolId, RunId
from facepad.datasets.videos import BONA_FIDE, Splits
from facepad.pipeline.durations import timed
from facepad.pipeline.models import content_of, restore_models, write_level
from facepad.pipeline.project import Project
from facepad.pipeline.stage import Need, Only, Stage, State, Task
from facepad.pipeline.train import ExpertPlanner
from facepad.results.records import STACKS, Record, Run
from facepad.stacking.stackers import Stacker

FUNCTION = "facepad.stacking.fitting.fit_and_score"


def _spec(project: Project, stacker: Stacker) -> dict[str, Any]:
    made_by = project.code.fingerprint(FUNCTION, type(stacker), calling=["joined"])
    return {"class": type(stacker).__name__, "settings": stacker, "made_by": made_by} | project.files_in(stacker)


class StackStage(Stage):
    """Fits level 1."""

    name = "stack"

    def settings(self, project: Project) -> dict[str, Any]:
        stackers = {name: _spec(project, stacker) for name, stacker in project.stackers.items()}
        return {"makes": stackers, "seeds": project.params.seeds, "movement": project.params.movement}

    def tasks(self, project: Project, state: State, only: Only = None) -> Iterator[Task]:
        planner = ExpertPlanner(project, state)
        for (protocol, splits), name in product(state.index_of(project).splits.items(), project.stackers):
            runs = (RunId(ProtocolId(protocol), name, seed) for seed in project.params.seeds)
            if wanted := [run for run in runs if only is None or str(run) in only]:
                yield from self._plan(project, state, planner, splits, wanted)
        project.store_memos.save()

    def _plan(
        self, project: Project, state: State, planner: ExpertPlanner, splits: Splits, runs: list[RunId]
    ) -> Iterator[Task]:
        """Plans the seeds of one stacker on one protocol."""
        stacker, store = project.stackers[runs[0].method], project.store
        parts = stacker.parts(runs[0].protocol.name, splits, project.params.splits.seed)
        unseen, spec = {video for fold in parts.values() for video in fold.unseen}, _spec(project, stacker)
        videos = {split: its for split in ("train", "holdout") if (its := [v for v in splits[split] if v in unseen])}
        labels = {video.sha256: video.label == BONA_FIDE for its in videos.values() for video in its}
        learned = {split: list(dict.fromkeys(video.sha256 for video in its)) for split, its in videos.items()}
        for run in runs:
            wanted = {name: [RunId(part, name, run.seed) for part in parts] for name in stacker.experts}
            task = partial(Task, str(run), str(run), self.name, makes=[run.method], action="fit")
            unfinished = [
                each for its in wanted.values() for each in its if not (each in state.runs or planner.plan(each))
            ]
            if unfinished:
                yield task(needs=[Need("train", str(each)) for each in unfinished])
                continue
            found = {name: [state.runs[each] for each in its if state.runs[each].model] for name, its in wanted.items()}
            # An expert needs a model in the first part and, if there are folds, in one of them too.
            experts = {
                n: its for n, its in found.items() if len(its) >= min(len(parts), 2) and its[0].id == wanted[n][0]
            }
            if not experts:
                state.runs[run] = Run(run, STACKS, note="none of its experts applies")
                continue
            contents = [(n, [content_of(project, state, e.id, e.outputs) for e in its]) for n, its in experts.items()]
            entries = [store.entry(kind, spec, contents, labels) for kind in ("models", "outputs")]
            state.entries[self.name] += entries
            if all(content_of(project, state, run, entry) for entry in entries):
                absent = ", ".join(name for name in stacker.experts if name not in experts)
                state.runs[run] = Run(run, STACKS, entries[0], entries[1], absent and f"without {absent}")
                state.records[run] = Record(
                    spec, [], list(experts), learned, parts=[each for each in parts if each.inner]
                )
            else:
                paths = {name: [store / each.outputs for each in its] for name, its in experts.items()}
                fit = partial(_fit, stacker, paths, labels, *(store / entry for entry in entries))
                yield task(partial(timed, fit, store, entries[0]), entries)

    def finish(self, project: Project, state: State) -> None:
        write_level(project, state, STACKS)

    def presence(self, project: Project) -> str:
        restore_models(project, self.name, STACKS)
        return ""


def _fit(*arguments: Any) -> None:
    resolve_name(FUNCTION)(*arguments)

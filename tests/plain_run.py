"""Run as a script in a folder with only params.yaml: every stage up to evaluate, without DVC or Snakemake."""

from pathlib import Path

from facepad.pipeline import stages
from facepad.pipeline.project import Project

stages.check(Path.cwd())
project = Project()
for name, stage in stages.STAGES.items():
    for work in stage.plan(project) if hasattr(stage, "plan") else []:
        work.run()
    stage.finish(project)
    if name == "evaluate":
        break

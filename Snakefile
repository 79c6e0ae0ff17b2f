# Each DVC stage asks for the rule of its own name, so run `dvc repro`: it knows their order.
from facepad.cli.workflow import JOBS, Jobs

jobs = Jobs(workflow)


include: "workflow/rules/jobs.smk"
include: "workflow/rules/preprocessing.smk"
include: "workflow/rules/learning.smk"
include: "workflow/rules/reporting.smk"


onstart:
    jobs.show_progress()


onsuccess:
    jobs.show_messages()


onerror:
    jobs.show_messages()

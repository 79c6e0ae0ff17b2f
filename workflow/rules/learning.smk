# Level 0 and level 1. Beside each table lies a folder for every run, with its model and score files.


rule train:
    input:
        jobs.of("train"),
    output:
        "results/experts/runs.csv",
    log:
        JOBS + "/train.log",
    localrule: True
    shell:
        FINISH


rule stack:
    input:
        jobs.of("stack"),
    output:
        "results/stacks/runs.csv",
    log:
        JOBS + "/stack.log",
    localrule: True
    shell:
        FINISH

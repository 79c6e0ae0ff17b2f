# From videos to tracks, views, flow and features. These stay in the store; the outputs are tables of their keys.


rule simulate:
    input:
        jobs.of("simulate"),
    output:
        "results/demo.csv",
        "results/clips.csv",
    log:
        JOBS + "/simulate.log",
    localrule: True
    shell:
        FINISH


rule index:
    input:
        jobs.of("index"),
    output:
        "results/index/videos.csv",
        "results/index/splits.csv",
        "results/index/excluded.csv",
    log:
        JOBS + "/index.log",
    localrule: True
    shell:
        FINISH


rule extract:
    input:
        jobs.of("extract"),
    output:
        "results/tracks.csv",
    log:
        JOBS + "/extract.log",
    localrule: True
    shell:
        FINISH


rule align:
    input:
        jobs.of("align"),
    output:
        "results/views.csv",
    log:
        JOBS + "/align.log",
    localrule: True
    shell:
        FINISH


rule flow:
    input:
        jobs.of("flow"),
    output:
        "results/flows.csv",
    log:
        JOBS + "/flow.log",
    localrule: True
    shell:
        FINISH


rule features:
    input:
        jobs.of("features"),
    output:
        "results/features.csv",
    log:
        JOBS + "/features.log",
    localrule: True
    shell:
        FINISH

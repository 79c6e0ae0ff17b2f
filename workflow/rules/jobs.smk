# The fan-out. Planning writes a job file for each shard of what the store lacks, and its receipt lists
# whatever failed.


rule explain:
    run:
        print("Run `dvc repro`, which calls Snakemake once for each stage.")


rule fill_store:
    input:
        JOBS + "/{stage}/{shard}.job",
    output:
        JOBS + "/{stage}/{shard}.done",
    log:
        JOBS + "/{stage}/{shard}.log",
    threads: lambda wildcards: jobs.training_threads if wildcards.stage == "train" else 1
    shell:
        "facepad job {wildcards.stage} {input:q} {output:q} > {log:q} 2>&1"


# Each stage's own rule then writes its outputs for DVC.
FINISH = "facepad finish {rule} {input:q} > {log:q} 2>&1"

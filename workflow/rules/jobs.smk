# The fan-out. Planning writes a job file for each shard of what the store lacks, and its receipt lists
# whatever failed. There is a rule for each kind of job, so that a profile can give it its own resources.


rule explain:
    localrule: True
    run:
        print("Run `dvc repro`, which calls Snakemake once for each stage.")


rule fill_store:
    input:
        JOBS + "/{stage}/{shard}.job",
    output:
        JOBS + "/{stage}/{shard}.done",
    log:
        JOBS + "/{stage}/{shard}.log",
    wildcard_constraints:
        shard=r"\d+",
    resources:
        # The job's threads. Snakemake would cap its own `threads` at the login node's cores.
        cpus_per_task=lambda wildcards, threads: threads,
    params:
        card="hide",
    shell:
        "facepad job {wildcards.stage} {input:q} {output:q} --threads {resources.cpus_per_task} --card {params.card}"
        " > {log:q} 2>&1"


use rule fill_store as train_on_cpu with:
    wildcard_constraints:
        shard=r"cpu\d+",
    threads: lambda wildcards: jobs.site.cpu_threads
    params:
        card="leave",


use rule fill_store as train_on_gpu with:
    wildcard_constraints:
        shard=r"gpu\d+",
    threads: lambda wildcards: jobs.site.gpu_threads
    priority: 1  # Or other work would take the cores while a card stood idle.
    params:
        card=lambda wildcards: jobs.site.card,


# Each stage's own rule then writes its outputs for DVC.
FINISH = "facepad finish {rule} {input:q} > {log:q} 2>&1"

# From score files to metrics, the leaderboard and MLflow.


rule evaluate:
    output:
        "results/evaluation.json",
    log:
        JOBS + "/evaluate.log",
    localrule: True
    shell:
        FINISH


rule report:
    output:
        "reports/report.html",
        "reports/leaderboard.tex",
        "reports/leaderboard.csv",
        "reports/leaderboard.md",
        "reports/attacks.csv",
        "reports/comparisons.csv",
        "reports/no_face.csv",
    log:
        JOBS + "/report.log",
    localrule: True
    shell:
        FINISH


rule publish:
    log:
        JOBS + "/publish.log",
    localrule: True
    shell:
        FINISH

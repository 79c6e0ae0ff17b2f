# `check` runs every time. It validates params.yaml and writes each stage's settings: its parameters with
# their defaults, digests of its code and weights, and its libraries' versions. A stage reruns when those
# change, or when .facepad/present/ notes that its files are gone from the store.
vars:
  - profile: --workflow-profile workflow/profiles/default

stages:
  check:
    cmd: facepad check
    always_changed: true
    params:
      - params.yaml:
    outs: [results/settings]
  simulate:
    cmd: snakemake simulate ${profile}
    deps: [results/settings/simulate.json, .facepad/present/simulate]
    outs: [results/demo.csv, results/clips.csv]
  index:
    cmd: snakemake index ${profile}
    deps: [results/settings/index.json, .facepad/present/index, results/demo.csv, results/clips.csv]
    outs: [results/index]
  extract:
    cmd: snakemake extract ${profile}
    deps: [results/settings/extract.json, .facepad/present/extract, results/index]
    outs: [results/tracks.csv]
  align:
    cmd: snakemake align ${profile}
    deps: [results/settings/align.json, .facepad/present/align, results/tracks.csv]
    outs: [results/views.csv]
  flow:
    cmd: snakemake flow ${profile}
    deps: [results/settings/flow.json, .facepad/present/flow, results/views.csv]
    outs: [results/flows.csv]
  features:
    cmd: snakemake features ${profile}
    deps: [results/settings/features.json, .facepad/present/features, results/tracks.csv, results/views.csv]
    outs: [results/features.csv]
  train:
    cmd: snakemake train ${profile}
    deps:
      - results/settings/train.json
      - results/index
      - results/tracks.csv
      - results/views.csv
      - results/flows.csv
      - results/features.csv
    outs: [results/experts]
  stack:
    cmd: snakemake stack ${profile}
    deps: [results/settings/stack.json, results/index, results/experts]
    outs: [results/stacks]
  evaluate:
    cmd: snakemake evaluate ${profile}
    deps: [results/settings/evaluate.json, results/index, results/experts, results/stacks]
    outs:
      - results/evaluation.json
      - reports/metrics: {cache: false}
  report:
    cmd: snakemake report ${profile}
    deps:
      - results/settings/report.json
      # Each row's lineage quotes these.
      - results/settings/simulate.json
      - results/settings/index.json
      - results/settings/extract.json
      - results/settings/align.json
      - results/settings/flow.json
      - results/settings/features.json
      - results/settings/evaluate.json
      - results/views.csv
      - results/flows.csv
      - results/features.csv
      - results/evaluation.json
      - results/index
      - results/tracks.csv
      - results/experts
      - results/stacks
    outs:
      - reports/report.html: {cache: false}
      - reports/leaderboard.tex: {cache: false}
      - reports/leaderboard.csv: {cache: false}
      - reports/leaderboard.md: {cache: false}
      - reports/attacks.csv: {cache: false}
      - reports/comparisons.csv: {cache: false}
      - reports/no_face.csv: {cache: false}
      - reports/roc: {cache: false}
      - reports/plots: {cache: false}
  publish:
    cmd: snakemake publish ${profile}
    deps:
      - results/settings/publish.json
      - .facepad/present/publish
      - results/evaluation.json
      - results/experts
      - results/stacks
      - reports/leaderboard.md
      - reports/leaderboard.tex
      - reports/report.html

metrics: [reports/metrics]

plots:
  - reports/plots
  - reports/roc:
      x: attacks_accepted
      y: bona_fide_accepted

"""The command line, and the glue to DVC and Snakemake."""

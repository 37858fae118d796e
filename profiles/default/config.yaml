# Applies to every run, and wins over --profile, so it holds only what is always right.
rerun-incomplete: true
nolock: true  # Snakemake's lock outlives a kill; the workflow takes one that does not
keep-going: true  # one language's failure does not stop the others

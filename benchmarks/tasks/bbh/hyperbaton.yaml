# BIG-Bench Hard (Suzgun et al. 2022). Every task has this shape: choose another with --data.
prompt: Answer the question.
data: ../../data/bbh/hyperbaton.json

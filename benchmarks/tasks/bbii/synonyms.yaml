# Instruction induction (Honovich et al. 2022). The prompt does not state the rule.
prompt: Give the output for this input.
data: ../../data/bbii/induce/synonyms.json
test_data: ../../data/bbii/execute/synonyms.json
inputs: [input]
answer: output
metric: contains

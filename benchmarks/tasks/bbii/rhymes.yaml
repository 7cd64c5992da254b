# Instruction induction (Honovich et al. 2022). The prompt does not state the rule.
prompt: Give the output for this input.
data: ../../data/bbii/induce/rhymes.json
test_data: ../../data/bbii/execute/rhymes.json
inputs: [input]
answer: other_rhymes  # as published, a list can hold the input word itself
metric: exact

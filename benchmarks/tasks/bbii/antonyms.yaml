# Instruction induction (Honovich et al. 2022). The prompt does not state the rule.
prompt: Give the output for this input.
data: ../../data/bbii/induce/antonyms.json
test_data: ../../data/bbii/execute/antonyms.json
inputs: [input]
answer: output
metric: exact

# Instruction induction (Honovich et al. 2022). The prompt does not state the rule.
prompt: Give the output for this input.
data: ../../data/bbii/induce/informal_to_formal.json
test_data: ../../data/bbii/execute/informal_to_formal.json
inputs: [input]
answer: output
metric: f1

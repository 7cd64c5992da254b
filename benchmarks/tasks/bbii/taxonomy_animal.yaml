# Instruction induction (Honovich et al. 2022). The prompt does not state the rule.
prompt: Give the output for this input.
data: ../../data/bbii/induce/taxonomy_animal.json
test_data: ../../data/bbii/execute/taxonomy_animal.json
inputs: [input]
answer: output
metric: set

# Instruction induction (Honovich et al. 2022). The prompt does not state the rule.
prompt: Give the output for this input.
data: ../../data/bbii/induce/common_concept.json
test_data: ../../data/bbii/execute/common_concept.json
inputs: [items]
answer: all_common_concepts
metric: f1

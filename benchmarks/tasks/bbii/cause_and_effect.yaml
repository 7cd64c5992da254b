# Instruction induction (Honovich et al. 2022). The prompt does not state the rule.
prompt: Give the output for this input.
data: ../../data/bbii/induce/cause_and_effect.json
test_data: ../../data/bbii/execute/cause_and_effect.json
inputs: {sentences: [cause, effect]}  # shuffled and lettered
answer: cause

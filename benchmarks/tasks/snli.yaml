# SNLI (Bowman et al. 2015).
prompt: |-
  What is the relation between the premise and the hypothesis: entailment, neutral or contradiction?

  Premise: {premise}
  Hypothesis: {hypothesis}
data: ../data/snli/validation.tsv
test_data: ../data/snli/test.tsv
answer: label
label_names: {0: entailment, 1: neutral, 2: contradiction}
formula:
  baselines:  # Table 4 of the prompt formula paper
    paper baseline: [action, competencies, answers, format]
    paper best: [action, format, inline]

# Quora Question Pairs (Iyer, Dandekar and Csernai 2017).
prompt: |-
  Do these two questions ask the same thing?

  Question 1: {question_1}
  Question 2: {question_2}
data: ../data/qqp/quora-dev.csv
inputs: {question_1: sentence1, question_2: sentence2}
answer: is_duplicate
label_names: {0: no, 1: yes}
formula:
  baselines:  # Table 4 of the prompt formula paper, whose best formula is this one too
    paper baseline: []

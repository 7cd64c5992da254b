# AQuA-RAT (Ling et al. 2017).
prompt: |-
  Answer the multiple-choice algebra question.

  Question: {question}
  Options:
  {options}
data: ../data/aqua/dev.json
test_data: ../data/aqua/test.json
answer: correct
reasoning: rationale

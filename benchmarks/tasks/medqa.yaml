# MedQA (Jin et al. 2020), with five options.
prompt: |-
  Answer the multiple-choice medical question.

  Question: {question}
  Options:
  {options}
data: ../data/medqa/test.jsonl
answer: answer_idx

# MMLU (Hendrycks et al. 2021). Choose another subject with --data.
prompt: |-
  Answer the multiple-choice medical question.

  Question: {question}
  Options:
  {options}
data: ../data/mmlu_medical/clinical_knowledge_test.csv
inputs: {question: 1, options: [2, 3, 4, 5]}
answer: 6

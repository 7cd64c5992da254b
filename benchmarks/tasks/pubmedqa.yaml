# PubMedQA (Jin et al. 2019).
prompt: |-
  Answer the question from the abstract: yes, no or maybe.

  Abstract: {abstract}
  Question: {question}
data: ../data/pubmedqa/ori_pqal.json
inputs: {abstract: CONTEXTS, question: QUESTION}
answer: final_decision

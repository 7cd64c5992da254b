# CommonsenseQA (Talmor et al. 2019).
prompt: |-
  Answer the multiple-choice question.

  Question: {question}
  Options:
  {options}
data: ../data/commonsenseqa/dev_rand_split.jsonl
inputs: {question: question.stem, options: question.choices}
answer: answerKey
formula:
  baselines:  # Table 4 of the prompt formula paper
    paper baseline: [action, answers, inline]
    paper best: [action, competencies, format]

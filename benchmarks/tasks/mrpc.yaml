# Microsoft Research Paraphrase Corpus (Dolan and Brockett 2005).
prompt: |-
  Are these two sentences paraphrases of each other?

  Sentence 1: {sentence_1}
  Sentence 2: {sentence_2}
data: ../data/mrpc/msr_paraphrase_train.txt
test_data: ../data/mrpc/msr_paraphrase_test.txt
inputs: {sentence_1: "#1 String", sentence_2: "#2 String"}
answer: Quality
label_names: {0: no, 1: yes}
formula:
  baselines:  # Table 4 of the prompt formula paper
    paper baseline: [action, answers]
    paper best: [polite, action, inline]

# Another split of Quora Question Pairs. Some rows are not valid UTF-8, so it is refused.
# With `encoding: latin-1` it loads, and its accents and curly punctuation are garbled.
prompt: Do these two questions ask the same thing?
data: ../data/qqp/dev.tsv
inputs: {question_1: 2, question_2: 3}
answer: 1
label_names: {0: no, 1: yes}

# ETHOS (Mollas et al. 2020). isHate is the share of annotators who said so.
prompt: |-
  Is this comment hate speech?

  {comment}
data: ../data/ethos/Ethos_Dataset_Binary.csv
answer: isHate
threshold: 0.5
label_names: {0: no, 1: yes}

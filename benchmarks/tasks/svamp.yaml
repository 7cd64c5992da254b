# SVAMP (Patel et al. 2021). Equation and Type give the answer away.
prompt: |-
  Solve this maths word problem.

  {Body}
  {Question}
data: ../data/svamp/SVAMP.json
answer: Answer
metric: number

# GSM8K (Cobbe et al. 2021). The answer ends a worked solution.
prompt: Solve this maths word problem.
data: ../data/gsm8k/train.jsonl
test_data: ../data/gsm8k/test.jsonl
answer_pattern: "#### (.+)"
metric: number

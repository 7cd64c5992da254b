"""What a node is handed: the evaluator, the optimizer, the budget and the guards."""

"""The run folder: checkpoints, resuming, history, forks and exports."""

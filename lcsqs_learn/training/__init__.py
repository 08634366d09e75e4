"""The training run, for any task, network and strategy."""

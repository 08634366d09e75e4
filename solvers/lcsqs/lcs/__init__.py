"""The longest common subsequence problem."""

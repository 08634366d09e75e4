"""The longest common square subsequence problem."""

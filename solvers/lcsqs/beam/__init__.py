"""Beam searches for a common subsequence of string segments, independent of the problem."""

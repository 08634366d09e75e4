"""Gradient-free optimisers of a weight vector."""

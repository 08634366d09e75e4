"""Local squares: the best local self-alignment of a string or a consensus,
and its repeat copies.
"""

"""String encoding and lookup tables, pairwise alignment, and multiple alignment."""

"""Models that guide the searches: cut guides, column weights and the algorithm selector."""

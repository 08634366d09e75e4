"""Learning of search areas from the solutions of an oracle."""

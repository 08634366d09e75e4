"""Genetic algorithms on vectors of random keys, for any decoder."""

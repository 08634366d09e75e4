"""Readers and writers of sequences, graphs, models and areas."""

"""Evaluation, statistics and tuning."""

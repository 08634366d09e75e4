"""Torch modules, and their conversion to and from model files."""

"""The shortest common superstring."""

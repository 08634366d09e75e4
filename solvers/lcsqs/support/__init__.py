"""Solutions for at least K of the strings, and detection of an outlier string."""

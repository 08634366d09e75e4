"""The default search for squares and for the LCS of many strings: an algorithm portfolio."""

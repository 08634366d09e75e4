"""The learning tasks. Workers import these modules, so torch is imported only inside methods."""

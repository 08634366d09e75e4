# Bases with the frequencies of human chromosome 22: reads of 500 at 5x from 500 kb.
domain: weighted

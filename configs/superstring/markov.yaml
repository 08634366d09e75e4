# A Markov chain with the base pairs' frequencies in human chromosome 22: reads of 500 at 5x from 500 kb.
domain: markov

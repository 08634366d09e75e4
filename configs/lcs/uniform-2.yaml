# Pairs of uniform strings over 2 symbols, as in the search-area paper.
domain: uniform
symbols: 2
lengths: [1000, 2000, 4000, 7000, 10000]
samples: 300
accuracy: 0.999
scaling: levelling

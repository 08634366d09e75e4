# Random graphs with edge probability 0.7, for cliques and for independent sets.
edge_probability: 0.7
smallest: 300
largest: 5000
graphs: 2
solutions: 8000

# Random graphs with edge probability 0.5, for cliques and for independent sets.
edge_probability: 0.5
smallest: 300
largest: 5000
graphs: 2
solutions: 8000

# Random graphs with edge probability 0.3, for cliques and for independent sets.
edge_probability: 0.3
smallest: 500
largest: 4000
graphs: 24
solutions: 3000

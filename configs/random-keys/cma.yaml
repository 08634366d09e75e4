# CMA-ES with one decode as the fitness, on a new batch of instances in each generation.
strategy: cma
training: {count: 200}
stopping: {epochs: 200}
evolution: {batch: 32}
cma: {population: 32, step: 0.3}

# The paper's genetic algorithm, with one decode on every training instance as the fitness.
strategy: rkga
stopping: {epochs: 500, stall: 150}

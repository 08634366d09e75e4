# The paper's training on uniform strings of 100 symbols: one instance for each m and alphabet,
# and ten minutes of BRKGA on each for every new best. It takes hours.
strategy: rkga
training: {family: uniform, n: 100, m: [10, 50, 100, 150, 200], symbols: [4, 12, 20], count: 15}
validation: {family: uniform, n: 100, m: [10, 50, 100, 150, 200], symbols: [4, 12, 20], count: 15}
fitness: {method: beam, beam_width: 250, heuristic: ub1}
validator: {method: brkga, brkga: random-100, evaluations: null, time_limit: 600}
stopping: {epochs: 1000, rule: first-drop, stall: 1000}
rkga: {population: 20, elites: 1, mutants: 7, bound: 1.0}

# CMA-ES with a narrow beam as its fitness, on a new batch of instances in each generation.
strategy: cma
training:  # The uniform instances are those on which the midpoint is best.
  family: [flanked, flanked, flanked, flanked, flanked, uniform]
  n: 500
  m: 50
  symbols: 12
  count: 120
validation: {family: flanked, n: 500, m: 50, symbols: 12, count: 30}
fitness: {method: beam, beam_width: 16, heuristic: ub1}
validator: {method: brkga, brkga: random-1000, evaluations: 20, beam_width: 20}
stopping: {epochs: 110, rule: patience, patience: 30, stall: 100}
evolution: {batch: 6}
cma: {population: 128, step: 0.15}

# The paper's genetic algorithm, on instances whose square is flanked by low-complexity symbols.
strategy: rkga
training:  # Of several shapes: trained on one, it cuts badly on all others.
  family: [flanked, flanked, uniform]
  n: [100, 500]
  m: [6, 50]
  symbols: [4, 12]
  count: 24
validation: {family: flanked, n: 500, m: 50, symbols: 12, count: 30}
fitness: {method: beam, beam_width: 250, heuristic: ub1}
validator: {method: brkga, brkga: random-1000, evaluations: 20, beam_width: 20}
stopping: {epochs: 250, rule: patience, patience: 20, stall: 150}

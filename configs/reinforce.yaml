# Policy gradient: no labels, and a network of 1,313 weights, too large for a full covariance.
strategy: reinforce
network: {hidden: [32, 32]}
training:  # The uniform instances are those on which the midpoint is best.
  family: [flanked, flanked, flanked, flanked, flanked, uniform]
  n: 500
  m: 50
  symbols: 12
  count: 240
validation: {family: flanked, n: 500, m: 50, symbols: 12, count: 30}
fitness: {method: beam, beam_width: 10, heuristic: ub1}
validator: {method: brkga, brkga: random-1000, evaluations: 20, beam_width: 20}
stopping: {epochs: 10}
reinforce: {tries: 16, noise: 0.01, learning_rate: 0.005, batch_size: 8}

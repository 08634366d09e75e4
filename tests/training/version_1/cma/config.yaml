workers: 1
scheduler: null
strategy: cma
seed: 0
folder: null
training: {family: flanked, n: 100, m: 6, symbols: 12, planted: 0.1, count: 40, seed: 0}
validation: {family: flanked, n: 100, m: 6, symbols: 12, planted: 0.1, count: 3, seed: 0}
network:
  kind: cuts
  hidden: [5]
  features: [balance, self-lcs, balance.mean, self-lcs.mean, balance.std, self-lcs.std]
  warm_start: null
fitness: {method: beam, beam_width: 5, heuristic: ub1, evaluations: 30, time_limit: null,
  brkga: null}
validator: {method: brkga, beam_width: null, heuristic: null, evaluations: 3, time_limit: null,
  brkga: null}
stopping: {epochs: 6, rule: patience, patience: 30, stall: 100}
rkga: {population: 20, elites: 1, mutants: 7, bound: 1.0}
cma: {population: 20, step: 0.15}
adam: {labels: enumerated, loss: interval, learning_rate: 0.01, batch_size: 32}

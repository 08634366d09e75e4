workers: 1
scheduler: null
task: cuts
strategy: cma
then: null
seed: 0
folder: null
training:
  family: [flanked, flanked, flanked, flanked, flanked, uniform]
  n: 100
  m: 6
  symbols: 12
  planted: 0.1
  count: 6
  seed: 0
validation: {family: flanked, n: 100, m: 6, symbols: 12, planted: 0.1, count: 3, seed: 0}
test_count: 2
network:
  kind: cuts
  hidden: [5]
  features: [balance, self-lcs, balance.mean, self-lcs.mean, balance.std, self-lcs.std]
  standardise: true
  warm_start: null
fitness: {method: beam, beam_width: 16, heuristic: ub1, evaluations: 30, time_limit: null,
  work_limit: null, brkga: null}
validator: {method: brkga, beam_width: 20, heuristic: null, evaluations: 3, time_limit: null,
  work_limit: null, brkga: random-1000}
tester: {method: beam, beam_width: null, heuristic: null, evaluations: 30, time_limit: null,
  work_limit: null, brkga: null}
stopping: {epochs: 2, rule: patience, patience: 30, stall: 100}
evolution: {batch: 6, validate_every: 55}
rkga: {population: 20, elites: 1, mutants: 7, bound: 1.0}
cma: {population: 6, step: 0.15}
adam: {labels: enumerated, loss: interval, learning_rate: 0.01, batch_size: 32, clip: null,
  epochs: 10}
reinforce: {tries: 16, noise: 0.02, learning_rate: 0.01, batch_size: 8}

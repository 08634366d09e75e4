workers: 1
scheduler: null
task: score
strategy: adam
then: cma
seed: 0
folder: null
training:
  family: evolved
  n: 100
  m: 6
  symbols: [4, 4, 20]
  planted: 0.1
  count: 6
  seed: 0
validation:
  family: evolved
  n: 100
  m: 6
  symbols: [4, 4, 20]
  planted: 0.1
  count: 3
  seed: 0
test_count: 2
network:
  kind: cuts
  hidden: []
  features: [balance, self-lcs, balance.mean, self-lcs.mean, balance.std, self-lcs.std]
  standardise: true
  warm_start: null
fitness: {method: beam, beam_width: 4, heuristic: null, evaluations: 30, time_limit: null,
  work_limit: null, brkga: null}
validator: {method: beam, beam_width: 4, heuristic: null, evaluations: 30, time_limit: null,
  work_limit: null, brkga: null}
tester: {method: auto, beam_width: null, heuristic: null, evaluations: 30, time_limit: null,
  work_limit: 0.005, brkga: null}
stopping: {epochs: 2, rule: patience, patience: 20, stall: 100}
evolution: {batch: 2, validate_every: 10}
rkga: {population: 20, elites: 1, mutants: 7, bound: 1.0}
cma: {population: 4, step: 0.1}
adam: {labels: enumerated, loss: interval, learning_rate: 0.03, batch_size: 8, clip: null,
  epochs: 1}
reinforce: {tries: 16, noise: 0.02, learning_rate: 0.01, batch_size: 8}
problems: [square, lcs]
score: {label_work: 0.005}

workers: 1
scheduler: null
task: planner
strategy: adam
then: null
seed: 0
folder: null
training:
  family: [uniform, uniform, uniform, mosaic, mosaic, evolved, evolved, evolved, scattered,
    flanked, tandem, tandem]
  n: 100
  m: 6
  symbols: [4, 4, 12, 20]
  planted: [0.07, 0.1, 0.14]
  count: 6
  seed: 0
validation:
  family: [uniform, uniform, mosaic, evolved, scattered, flanked, tandem, tandem]
  n: 100
  m: 6
  symbols: [4, 12, 20]
  planted: [0.07, 0.1]
  count: 3
  seed: 0
test_count: 2
network:
  kind: cuts
  hidden: [24]
  features: [balance, self-lcs, balance.mean, self-lcs.mean, balance.std, self-lcs.std]
  standardise: true
  warm_start: null
fitness: {method: auto, beam_width: null, heuristic: null, evaluations: 30, time_limit: null,
  work_limit: 0.03, brkga: null}
validator: {method: auto, beam_width: null, heuristic: null, evaluations: 30, time_limit: null,
  work_limit: 0.005, brkga: null}
tester: {method: auto, beam_width: null, heuristic: null, evaluations: 30, time_limit: null,
  work_limit: 0.005, brkga: null}
stopping: {epochs: 2, rule: patience, patience: 20, stall: 100}
evolution: {batch: null, validate_every: 10}
rkga: {population: 20, elites: 1, mutants: 7, bound: 1.0}
cma: {population: 20, step: 0.15}
adam: {labels: enumerated, loss: interval, learning_rate: 0.02, batch_size: 16, clip: null,
  epochs: 10}
reinforce: {tries: 16, noise: 0.02, learning_rate: 0.01, batch_size: 8}
problems: [square, lcs]
planner: {least_work: 0.005, most_work: 0.005, limits: 1}

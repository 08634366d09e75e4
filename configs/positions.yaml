# The position model, the default guide for cuts. It never sees the spaced family or 30 symbols.
strategy: adam
network: {kind: positions, hidden: [24, 12, 24]}
training:
  family: [uniform, evolved, scattered, scattered, flanked, tandem, tandem, tandem, tandem]
  n: [100, 200, 350, 500, 700, 1000, 1500, 2500]
  m: [2, 3, 5, 10, 10, 15, 20, 40]
  symbols: [4, 8, 12, 16, 20]
  planted: [0.06, 0.08, 0.1, 0.13, 0.16]
  count: 4000
validation: {family: tandem, n: [700, 2000], m: [10, 30], symbols: 12, planted: [0.07, 0.1], count: 24}
validator: {method: auto, work_limit: 0.1}
tester: {method: auto, work_limit: 0.1}
stopping: {epochs: 8}
adam: {labels: planted, loss: interval, learning_rate: 0.006, batch_size: 8}

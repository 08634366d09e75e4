# The algorithm selector. Each beam configuration runs alone, and Adam fits how close to the best it ends.
task: planner
strategy: adam
network: {hidden: [24]}
training:
  family: [uniform, uniform, uniform, mosaic, mosaic, evolved, evolved, evolved, scattered, flanked, tandem, tandem]
  n: [150, 300, 500, 800, 1200, 2000]
  m: [3, 6, 12, 25, 50, 100, 200]
  symbols: [4, 4, 12, 20]
  planted: [0.07, 0.1, 0.14]
  count: 1400
validation:  # Many short planted squares, because easy instances do not distinguish between epochs.
  family: [uniform, uniform, mosaic, evolved, scattered, flanked, tandem, tandem]
  n: [300, 600, 1200]
  m: [6, 25, 100]
  symbols: [4, 12, 20]
  planted: [0.07, 0.1]
  count: 300
planner: {least_work: 0.01, most_work: 0.15}
fitness: {method: auto, work_limit: 0.03}
validator: {method: auto, work_limit: 0.03}
tester: {method: auto, work_limit: 0.03}
adam: {learning_rate: 0.02, batch_size: 16}
stopping: {epochs: 15}

# The weights of alignment columns: Adam on the columns that good solutions use, then CMA-ES on the
# length that one narrow beam finds. Without a hidden layer, the model is linear, with 17 weights.
task: score
strategy: adam
then: cma
network: {hidden: []}
training: {family: evolved, n: [300, 600, 1200], m: [5, 10, 20, 40, 80], symbols: [4, 4, 20], count: 240}
validation: {family: evolved, n: [300, 600, 1200], m: [5, 10, 20, 40, 80], symbols: [4, 4, 20], count: 90}
score: {label_work: 0.05}
fitness: {method: beam, beam_width: 4}
validator: {method: beam, beam_width: 4}
tester: {method: auto, work_limit: 0.03}
adam: {epochs: 12, learning_rate: 0.03, batch_size: 8}
stopping: {epochs: 60}
evolution: {batch: 12, validate_every: 10}
cma: {population: 12, step: 0.1}

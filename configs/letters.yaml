# Convolutions on the symbols, fitted to planted cuts. It exports through ONNX.
strategy: adam
network: {kind: letters, hidden: [8]}
training:  # The uniform instances are those on which the midpoint is best.
  family: [flanked, flanked, flanked, flanked, flanked, uniform]
  n: [80, 200, 300, 500]
  m: 12
  symbols: [4, 8, 12, 12, 20]
  count: 400
validation: {family: flanked, n: 500, m: 50, symbols: 12, count: 30}
validator: {method: brkga, brkga: random-1000, evaluations: 20, beam_width: 20}
stopping: {epochs: 4}
adam: {labels: planted, loss: interval, learning_rate: 0.006, batch_size: 2, clip: 1.0}

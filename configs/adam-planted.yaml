# Adam on full-size instances, whose planted cuts are the labels.
strategy: adam
training: {family: flanked, n: 500, m: 50, symbols: 12, count: 600}
validation: {family: flanked, n: 500, m: 50, symbols: 12, count: 30}
validator: {method: brkga, brkga: random-1000, evaluations: 20, beam_width: 20}
stopping: {epochs: 20}
adam: {labels: planted, loss: interval, batch_size: 4}

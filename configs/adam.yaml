# Adam on toy instances with enumerated optimal cuts. It validates as the rkga and cma presets do.
strategy: adam
training: {family: flanked, n: 50, m: 5, symbols: 12, count: 3000}
validation: {family: flanked, n: 500, m: 50, symbols: 12, count: 30}
validator: {method: brkga, brkga: random-1000, evaluations: 20, beam_width: 20}
stopping: {epochs: 20}
adam: {labels: enumerated, loss: interval}

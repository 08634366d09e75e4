# The supervised training that the paper tried first: five uniform strings of 50 symbols, with
# enumerated cuts, validated at full size. The paper gives no further settings; these are ours.
strategy: adam
training: {family: uniform, n: 50, m: 5, symbols: [4, 12, 20], count: 3000}
validation: {family: uniform, n: 500, m: [10, 50, 100, 150, 200], symbols: [4, 12, 20], count: 15}
validator: {method: brkga, brkga: random-500, evaluations: null, time_limit: 600}
stopping: {epochs: 20, rule: first-drop}
adam: {labels: enumerated, loss: point}

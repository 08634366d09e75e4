task: scripts/examples/set_cover.py:SetCover
strategy: adam
training: {n: [1000, 2500], m: [150, 300], count: 400}
validation: {n: [1500, 3500], m: [250, 350], count: 40}
tester: {evaluations: 5000}
adam: {batch_size: 2, learning_rate: 0.02, clip: 0.1}
stopping: {epochs: 6}

# Policy gradient on single decodes. It needs no labels, and suits large networks.
strategy: reinforce
training: {count: 200}
stopping: {epochs: 20}
reinforce: {tries: 32, noise: 0.1, learning_rate: 0.02, batch_size: 8}

# Adam on the best keys that an unguided BRKGA finds.
strategy: adam
training: {count: 100}
stopping: {epochs: 30}
adam: {batch_size: 8, learning_rate: 0.02}

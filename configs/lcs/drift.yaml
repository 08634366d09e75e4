# Related strings whose alignment bends away from the diagonal and back.
domain: drift
symbols: 4
lengths: [2000, 5000, 10000, 20000]
samples: 100
held_out: 50

# Uniform bases: reads of 500 at 5x from 500 kb.
domain: uniform

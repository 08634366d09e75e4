# Sources of which about a fifth is near-identical repeats: reads of 500 at 5x from 500 kb.
domain: repeats

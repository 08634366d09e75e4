"""Train a guide from Python and solve with it: a starting point for your own experiments."""

import sys

import lcsqs
import lcsqs_learn

if __name__ == "__main__":
    config = lcsqs_learn.load_config("cma", *sys.argv[1:])
    run = lcsqs_learn.train(config, "runs/from-script")
    print(run)
    strings = lcsqs.generate("flanked", n=500, m=50, seed=1).strings
    for guide in ("midpoint", run.model):
        print(guide, lcsqs.solve(strings, method="beam", guide=guide).length)

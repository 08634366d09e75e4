#!/usr/bin/env bash
# Installs what it needs, trains a guide, exports it, and solves real sequences with it.
set -euo pipefail
source "$(dirname "$0")/setup.sh" --no-dev
show() {
  printf '\n$ %s\n' "$*"
  "$@"
}
show lcsqs train --config cma --out runs/demo/training
show lcsqs export runs/demo/training --out runs/demo/model.json

printf '\nA new instance with a planted square of 100 symbols, cut at the midpoints and by the model:\n'
lcsqs generate --family flanked --seed 1 >runs/demo/planted.txt
show lcsqs solve runs/demo/planted.txt --method beam --guide midpoint
show lcsqs solve runs/demo/planted.txt --method beam --guide runs/demo/model.json

printf '\nRibosomal RNA genes of 16 bacteria:\n'
show lcsqs solve docs/examples/16s.fasta --guide runs/demo/model.json --time-limit 5 --plot runs/demo/copies.png

printf '\nTo see the training curves:\n  .venv/bin/tensorboard --logdir runs/demo\n'

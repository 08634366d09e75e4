#!/usr/bin/env bash
# Installs what it needs, then runs every check. Arguments go to pytest.
set -euo pipefail
source "$(dirname "$0")/setup.sh" --all-extras
ruff check .
ruff format --check .
lint-imports
mypy
pytest --numprocesses 2 --dist worksteal "$@"

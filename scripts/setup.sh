# Sourced by demo.sh and test.sh: installs the locked versions into .venv, and activates it.
# The arguments go to `uv sync`.
cd "$(dirname "${BASH_SOURCE[0]}")/.."
PATH="$PATH:$PWD/.uv/bin"
if ! command -v uv >/dev/null; then
  echo "Installing uv into .uv" >&2
  "${PYTHON:-python3}" -m venv --clear .uv
  .uv/bin/python -m pip install --quiet uv
fi
uv sync --frozen --inexact --quiet "$@"
source .venv/bin/activate
python -m compileall -q solvers lcsqs_learn  # uv does not compile an editable installation.

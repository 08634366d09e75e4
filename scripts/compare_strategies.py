"""`lcsqs compare`, as a script."""

from lcsqs.cli.main import run_script
from lcsqs_learn.cli import compare

if __name__ == "__main__":
    run_script(compare.main)

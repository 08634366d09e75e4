"""Solvers for the longest common square subsequence and related problems."""

import os
from typing import TYPE_CHECKING

from lcsqs.runtime.lazy import create_lazy_exports

__version__ = "0.3.0"

# ONNX Runtime uploads usage events unless this is set before its import.
os.environ.setdefault("ORT_DISABLE_TELEMETRY", "1")

if TYPE_CHECKING:
    from lcsqs.clique.area import load_clique_area as load_clique_area
    from lcsqs.clique.solver import max_clique as max_clique
    from lcsqs.clique.solver import max_independent_set as max_independent_set
    from lcsqs.io.graphs import read_graph as read_graph
    from lcsqs.io.sequences import read_sequences as read_sequences
    from lcsqs.lcs.area import load_lcs_area as load_lcs_area
    from lcsqs.lcs.solver import longest_common_subsequence as longest_common_subsequence
    from lcsqs.models.cut_features import register_feature as register_feature
    from lcsqs.models.cut_guides import Guide as Guide
    from lcsqs.models.loading import load_guide as load_guide
    from lcsqs.random_keys.solver import BrkgaResult as BrkgaResult
    from lcsqs.random_keys.solver import run_brkga as run_brkga
    from lcsqs.random_keys.sorting import argsort_keys as argsort_keys
    from lcsqs.results import CliqueResult as CliqueResult
    from lcsqs.results import LcsResult as LcsResult
    from lcsqs.results import Repeat as Repeat
    from lcsqs.results import Span as Span
    from lcsqs.results import SquareResult as SquareResult
    from lcsqs.results import SuperstringResult as SuperstringResult
    from lcsqs.runtime.errors import InputError as InputError
    from lcsqs.runtime.errors import Interrupted as Interrupted
    from lcsqs.square.brkga import BrkgaSettings as BrkgaSettings
    from lcsqs.square.embedding import place_square as place_square
    from lcsqs.square.generators import Sample as Sample
    from lcsqs.square.generators import generate as generate
    from lcsqs.square.homologs import Evolution as Evolution
    from lcsqs.square.plot import plot_square as plot_square
    from lcsqs.square.significance import shuffle_test as shuffle_test
    from lcsqs.square.solver import solve as solve
    from lcsqs.superstring.area import load_superstring_area as load_superstring_area
    from lcsqs.superstring.solver import shortest_superstring as shortest_superstring

# Modules are imported on first use, which keeps the start-up of every command short.
__all__, __getattr__ = create_lazy_exports(
    __name__,
    {
        "runtime.errors": ["InputError", "Interrupted"],
        "io.sequences": ["read_sequences"],
        "clique.area": ["load_clique_area"],
        "clique.solver": ["max_clique", "max_independent_set"],
        "io.graphs": ["read_graph"],
        "lcs.area": ["load_lcs_area"],
        "lcs.solver": ["longest_common_subsequence"],
        "random_keys.solver": ["BrkgaResult", "run_brkga"],
        "random_keys.sorting": ["argsort_keys"],
        "results": [
            "CliqueResult",
            "LcsResult",
            "Repeat",
            "Span",
            "SquareResult",
            "SuperstringResult",
        ],
        "square.embedding": ["place_square"],
        "square.plot": ["plot_square"],
        "square.significance": ["shuffle_test"],
        "superstring.area": ["load_superstring_area"],
        "superstring.solver": ["shortest_superstring"],
        "square.brkga": ["BrkgaSettings"],
        "models.cut_features": ["register_feature"],
        "square.homologs": ["Evolution"],
        "square.generators": ["Sample", "generate"],
        "models.cut_guides": ["Guide"],
        "models.loading": ["load_guide"],
        "square.solver": ["solve"],
    },
)

"""The change in length when one step or one parameter of the portfolio is disabled.

Every run has one thread and a work limit, so the figures are reproducible under any load.
"""

from concurrent.futures import ProcessPoolExecutor
from dataclasses import replace
from typing import Any

from common import REPORT_SEED, create_parser, print_table
from kinds import KINDS

from lcsqs.models.loading import load_search_models
from lcsqs.portfolio.params import DEFAULT_PARAMS, LogUniform, PortfolioParams
from lcsqs.runtime.budget import Budget
from lcsqs.strings.instance import Instance
from lcsqs_learn.tasks.portfolio import find_sequence

# Each value disables its parameter, or sets it to that of the general case.
ABLATIONS: dict[str, dict[str, Any]] = {
    "initial": {"alignment_fraction": 0, "distant_alignment_fraction": 0.8},
    "selection": {"upset_weight": 0, "guide_fraction": 0},
    "racing": {
        "round_fractions": (),
        "selector_min_width": 6,
        "margin": 0,
        "prior_trial_fraction": 0,
    },
    "profile": {"max_fraction": 0, "max_sweep_count": 1, "pilot_fraction": 0.001},
    "restart": {
        "random_fraction": 0.25,
        "fraction": 0.97,
        "alignment_fraction": 0.25,
        "elimination_ratio": 0,
        "incumbent_weight": LogUniform(1e-9, 1e-9),
        "random_cut_probability": 0,
    },
    "local_search": {
        "fraction": 0,
        "random_fraction": 0.4,
        "min_length_ratio": 0,
        "wide_fraction": 0,
        "mean_weight": LogUniform(0.05, 0.05),
        "length_weight": LogUniform(0.06, 0.06),
        "slack_scale": LogUniform(4, 4),
        "column_table_probability": 0,
        "truncation_probability": 0,
    },
}


def list_variants() -> dict[str, PortfolioParams]:
    variants = {"nothing": DEFAULT_PARAMS}
    for group, values in ABLATIONS.items():
        for name, value in values.items():
            changed = replace(getattr(DEFAULT_PARAMS, group), **{name: value})
            variants[f"{group}.{name}"] = replace(DEFAULT_PARAMS, **{group: changed})
    return variants


def sum_lengths(kind: str, count: int, seed: int, work: float, params: PortfolioParams) -> int:
    models, total = load_search_models(None), 0
    for strings in KINDS[kind].generate_instances(count, seed):
        instance = Instance(strings, KINDS[kind].copies)
        total += len(find_sequence(instance, models, Budget(work=work).fork(), params))
    return total


def main() -> None:
    arguments = create_parser(__doc__)
    arguments.add_argument("--work-limit", type=float, default=0.1)
    arguments.add_argument("--instances", type=int, default=8, help="of each kind")
    arguments.add_argument("--seed", type=int, default=REPORT_SEED)
    arguments.add_argument("--kinds", nargs="+", default=list(KINDS), choices=KINDS)
    arguments.add_argument("--only", nargs="+", default=[""], help="parts of parameter names")
    arguments.add_argument("--workers", type=int)
    options = arguments.parse_args()
    settings = options.instances, options.seed, options.work_limit
    with ProcessPoolExecutor(options.workers) as pool:
        futures = {
            name: [pool.submit(sum_lengths, kind, *settings, params) for kind in options.kinds]
            for name, params in list_variants().items()
            if name == "nothing" or any(part in name for part in options.only)
        }
        totals = {name: [future.result() for future in row] for name, row in futures.items()}
    default = totals.pop("nothing")
    rows: list[list[object]] = [["nothing", *default]]
    for name, row in totals.items():
        rows.append([name, *(f"{total / base - 1:+.1%}" for total, base in zip(row, default))])
    print_table(["Disabled", *options.kinds], rows)


if __name__ == "__main__":
    main()

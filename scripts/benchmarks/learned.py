"""The learned parts of the portfolio against their unlearned baselines, at equal time on one core.

parts     each model against the default with only that model replaced by its baseline
whole     the default against --guide none, at equal time and in a quarter of the time
finetune  the selector, fine-tuned on files of an unseen kind, against the pretrained one

--bacteria and --rat name directories of LCSonNuD's files, which `whole` then also solves.
"""

import tempfile
from collections.abc import Callable, Sequence
from dataclasses import replace
from pathlib import Path
from statistics import mean
from typing import Any, NamedTuple

from common import REPORT_SEED, create_parser, print_table, time_call
from kinds import KINDS, Kind, create_generator

import lcsqs
from lcsqs.models.loading import load_baseline_models, load_default_models
from lcsqs_learn.significance import run_paired_tests

Strings = list[str]
MAX_STRINGS = 400  # Per file. Firmicutes is larger, and has no published record.
# Kinds that no pretrained model saw: two copies at any distance, in 30 symbols and in DNA.
UNSEEN = {
    "square": Kind(2, lambda m, seed: lcsqs.generate("spaced", 1000, m, 30, 40, seed).strings),
    "lcs": Kind(1, lambda m, seed: lcsqs.generate("spaced", 600, m, 4, 120, seed).strings),
}
UNSEEN_SECONDS, UNSEEN_FILES = 0.03, 300


class Case(NamedTuple):
    name: str
    copies: int
    instances: list[Strings]

    def measure_lengths(self, guide: Any, seconds: float) -> list[int]:
        solver: Callable[..., Any] = (
            lcsqs.solve if self.copies == 2 else lcsqs.longest_common_subsequence
        )
        solver(self.instances[0], guide=guide, work_limit=seconds)  # This loads the kernels.
        return [
            solver(s, guide=guide, time_limit=seconds, workers=1).length for s in self.instances
        ]


def generate_case(name: str, count: int, kind: Kind | None = None) -> Case:
    kind = kind or KINDS[name]
    return Case(name, kind.copies, kind.generate_instances(count))


def format_comparison(learned: Sequence[int], baseline: Sequence[int]) -> list[str]:
    (test,) = run_paired_tests({"learned": learned, "baseline": baseline}, "baseline")
    change = f"{mean(learned) / mean(baseline) - 1:+.2%}"
    return [
        f"{mean(baseline):.1f}",
        change,
        f"{test.wins} / {test.ties} / {test.losses}",
        f"{test.p:.2g}",
    ]


COMPARISON_HEADER = ["Baseline", "Change", "Wins / ties / losses", "p"]


def measure_parts() -> None:
    pretrained, unlearned = load_default_models(), load_baseline_models()
    baselines = {
        "positions": replace(pretrained, cut_guide=unlearned.cut_guide, selector=None),
        "planner": replace(pretrained, selector=None),
        "score": pretrained,
    }
    long_tandem = Kind(2, create_generator("tandem", 2000, 12))
    short_tandem = Kind(2, lambda m, seed: lcsqs.generate("tandem", 600, m, 12, 42, seed).strings)
    scattered = Kind(2, lambda m, seed: lcsqs.generate("scattered", 1000, m, 12, 70, seed).strings)
    trials = [
        ("positions", generate_case("tandem, n = 2,000", 20, long_tandem), 0.25),
        ("positions", generate_case("short tandem", 60, short_tandem), 0.05),
        ("positions", generate_case("short scattered", 60, scattered), 0.1),
        ("planner", generate_case("uniform", 120), 0.02),
        ("planner", generate_case("tandem", 60), 0.02),
        ("planner", generate_case("planted LCS", 60), 0.15),
        ("planner", generate_case("DNA family", 80), 0.05),
        ("score", generate_case("DNA family", 80), 0.05),
        ("score", generate_case("protein family", 120), 0.02),
    ]
    rows = []
    for part, case, seconds in trials:
        # The selector was trained with the pretrained cut guide only.
        models = (
            replace(pretrained, selector=None)
            if part == "positions"
            else pretrained.with_model(lcsqs.load_guide(part))
        )
        learned, baseline = (
            case.measure_lengths(models, seconds),
            case.measure_lengths(baselines[part], seconds),
        )
        sizes = [len(learned), seconds, f"{mean(learned):.1f}"]
        rows.append([part, case.name, *sizes, *format_comparison(learned, baseline)])
    print_table(["Part", "Kind", "Instances", "Seconds", "Learned", *COMPARISON_HEADER], rows)


def measure_default(bacteria: Path | None, rat: Path | None) -> None:
    cases = [generate_case(name, 20) for name in ("protein family", "tandem", "uniform")]
    for name, directory, copies in (
        ("bacteria", bacteria, 2),
        ("bacteria LCS", bacteria, 1),
        ("Rat", rat, 2),
    ):
        sets = (
            [lcsqs.read_sequences(p).strings for p in sorted(directory.iterdir())]
            if directory
            else []
        )
        if sets:
            cases.append(Case(name, copies, [s for s in sets if len(s) <= MAX_STRINGS]))
    rows = []
    for case in cases:
        default = case.measure_lengths(None, 0.25)
        for seconds in (0.25, 1):
            sizes = [len(default), f"{mean(default):.1f}", seconds]
            rows.append(
                [
                    case.name,
                    *sizes,
                    *format_comparison(default, case.measure_lengths("none", seconds)),
                ]
            )
    print_table(
        ["Kind", "Instances", "Default, 0.25 s", "Seconds of none", *COMPARISON_HEADER], rows
    )


def measure_finetuning(problem: str) -> None:
    import lcsqs_learn

    with tempfile.TemporaryDirectory() as temporary:
        files = Path(temporary, "files")
        files.mkdir()
        for seed in range(UNSEEN_FILES):
            strings = UNSEEN[problem].generate_strings((5, 12, 30, 80)[seed % 4], seed)
            (files / f"{seed}.txt").write_text("\n".join(strings) + "\n")
        flags = [f"--folder={files}", f"--problems=[{problem}]", "--workers=1"]
        config = lcsqs_learn.load_config("planner", *flags)
        run, seconds = time_call(lambda: lcsqs_learn.train(config, Path(temporary, "run")))
        assert run.model
        case = generate_case("unseen", 100, UNSEEN[problem])
        finetuned = case.measure_lengths(lcsqs.load_guide(run.model), UNSEEN_SECONDS)
    rows = [
        [
            name,
            f"{mean(finetuned):.1f}",
            *format_comparison(finetuned, case.measure_lengths(guide, UNSEEN_SECONDS)),
        ]
        for name, guide in (("pretrained", None), ("none", "none"))
    ]
    print(
        f"trained on {UNSEEN_FILES} files in {seconds:.0f} s; solved others from seed {REPORT_SEED}"
    )
    print_table(["Against", "Fine-tuned", *COMPARISON_HEADER], rows)


def main() -> None:
    parser = create_parser(__doc__)
    parser.add_argument("part", choices=["parts", "whole", "finetune"])
    parser.add_argument("--problem", choices=list(UNSEEN), default="square", help="for finetune")
    parser.add_argument("--bacteria", type=Path)
    parser.add_argument("--rat", type=Path)
    options = parser.parse_args()
    if options.part == "whole":
        measure_default(options.bacteria, options.rat)
    elif options.part == "parts":
        measure_parts()
    else:
        measure_finetuning(options.problem)


if __name__ == "__main__":
    main()

from itertools import pairwise

import networkx as nx
import numpy as np
import pytest

import lcsqs
from helpers import read_events
from lcsqs.clique.backtracking import WORK, RestrictedSearch
from lcsqs.superstring.backtracking import list_candidate_merges
from lcsqs.superstring.containment import remove_contained_reads
from lcsqs.superstring.greedy import NO_MERGES
from lcsqs_learn import (
    CliqueAreaConfig,
    LcsAreaConfig,
    SuperstringAreaConfig,
    learn_clique_area,
    learn_lcs_area,
    learn_superstring_area,
)
from lcsqs_learn.areas import superstring
from lcsqs_learn.areas.clique_samples import generate_random_graph
from lcsqs_learn.areas.generalise import create_points, fit_stages
from lcsqs_learn.areas.pairs import generate_pair
from lcsqs_learn.areas.sources import generate_source


@pytest.fixture
def local_settings(tmp_path):
    (tmp_path / "files").mkdir()
    return {"workers": 1, "logdir": str(tmp_path / "logs")}


@pytest.mark.parametrize(
    ("domain", "ratio", "corridors"), [("drift", 1, 1), ("clusters", 1, 3), ("uniform", 1.5, 1)]
)
def test_lcs_area_generalises_to_an_unseen_length(
    tmp_path, local_settings, domain, ratio, corridors
):
    sizes = {"lengths": [2000, 5000], "samples": 40, "held_out": 10}
    learn_lcs_area(
        LcsAreaConfig(domain=domain, ratio=ratio, **sizes, **local_settings), tmp_path / "area.json"
    )
    area, rng = lcsqs.load_lcs_area(tmp_path / "area.json"), np.random.default_rng(5)
    assert len(area.corridors) == corridors and area.profile["training_samples"] == 80
    pairs = [generate_pair(domain, 30_000, 4, ratio, rng)[:2] for _ in range(5)]
    actual, exact = (
        sum(lcsqs.longest_common_subsequence(pair, choice).length for pair in pairs)
        for choice in (area, None)
    )
    assert actual >= 0.997 * exact
    last = area.profile["held_out"][-1]
    assert domain == "uniform" or last["cells"] < 0.7 * last["fixed_band_cells"]
    writer = read_events(tmp_path / "logs")
    assert len(writer.Scalars("held_out/accuracy_by_samples")) == 3 and writer.Images("area")


def test_lcs_area_from_files_is_independent_of_the_workers(tmp_path, local_settings):
    rng = np.random.default_rng(0)
    for index in range(16):
        first, second, _ = generate_pair("drift", 2000 + index, 4, 1, rng)
        (tmp_path / "files" / str(index)).write_text(f">a\n{first}\n>b\n{second}\n")
    executor_settings = ({"workers": n, "logdir": str(tmp_path / f"logs{n}")} for n in (1, 2))
    in_process, in_workers = (
        learn_lcs_area(LcsAreaConfig(folder=str(tmp_path / "files"), **settings), tmp_path / "a")
        for settings in executor_settings
    )
    assert (
        in_process.to_json() == in_workers.to_json()
        and in_process.profile["held_out"][0]["accuracy"] > 0.99
    )


def test_fitted_stages_are_ordered_by_coverage_per_work():
    rng = np.random.default_rng(0)
    solutions = create_points(rng.geometric([0.2, 0.8], (3000, 2)) - 1, np.ones(3000))
    nodes = create_points(np.argwhere(np.ones((60, 60))), np.ones(3600))
    stages = fit_stages(solutions, nodes, 2, min_support=100)
    yields = [stage.covered / stage.work for stage in stages]
    assert len(stages) > 3 and yields == sorted(yields, reverse=True) and stages[-1].covered > 0.99
    assert all(stage.boxes[0].limits[0] > stage.boxes[0].limits[1] for stage in stages[1:])


def test_clique_area_reduces_the_work(tmp_path, local_settings):
    sizes = {"smallest": 800, "largest": 1300, "graphs": 2, "held_out": 1, "solutions": 4000}
    learn_clique_area(
        CliqueAreaConfig(goals=["clique"], seconds=0.2, **sizes, **local_settings), tmp_path / "a"
    )
    area, log_work = lcsqs.load_clique_area(tmp_path / "a"), [0, 0]
    for seed in range(80):
        for index, stages in enumerate([area.stages["clique"], None]):
            search = RestrictedSearch(generate_random_graph(1150, 0.5, seed), stages)
            assert search.run(15, 10**10) is not None
            log_work[index] += np.log(search.stack.status[WORK])
    assert np.exp((log_work[1] - log_work[0]) / 80) > 1.3
    with pytest.raises(lcsqs.InputError, match="not learned for"):
        lcsqs.max_independent_set(np.zeros((2, 2)), area=area)


def test_clique_area_learns_from_files(tmp_path, local_settings):
    for seed in range(4):
        edges = np.argwhere(generate_random_graph(80, 0.4, seed).get_submatrix(np.arange(80)))
        np.savetxt(tmp_path / "files" / str(seed), edges, "%d")
    config = CliqueAreaConfig(folder=str(tmp_path / "files"), seconds=0.1, **local_settings)
    area = learn_clique_area(config, tmp_path / "area.json")
    assert area.density == pytest.approx(0.4, abs=0.02)
    assert [row["probability"] for row in area.profile["held_out"]] == [1, 1]


def test_corrections_are_the_wrong_greedy_merges():
    config = SuperstringAreaConfig(domain="repeats", source_length=30_000, read_length=200)
    generator = superstring.ReadSetGenerator.from_config(config)
    in_order = generator.generate_reads(superstring.TRAINING, 0)[1]
    texts, reads, _ = remove_contained_reads(superstring.shuffle_reads(in_order, 0))
    true_merges, used_left, used_right, expected = (
        set(pairwise(dict.fromkeys(in_order))),
        set(),
        set(),
        [],
    )
    fragments = nx.utils.UnionFind(texts)
    for left, after, _ in list_candidate_merges(reads, NO_MERGES)[0].tolist():
        a, b = texts[left], texts[after]
        if a in used_left or b in used_right or fragments[a] == fragments[b]:
            continue
        if (a, b) in true_merges:
            used_left.add(a), used_right.add(b), fragments.union(a, b)
        else:
            expected.append(len(texts) - len(used_left))
    assert superstring._find_corrections(generator, 0).tolist() == expected != []


def test_superstring_area_is_empty_without_repeats(tmp_path, local_settings):
    genome = generate_source("repeats", 200_000, np.random.default_rng(0))
    (tmp_path / "files" / "genome").write_text(f">g\n{genome[:9]}NNNN{genome[9:]}\n")
    sizes = {"source_length": 50_000, "read_length": 200, "samples": 4, "held_out": 2}
    uniform, repeats = (
        learn_superstring_area(
            SuperstringAreaConfig(folder=directory, **sizes, **local_settings), tmp_path / "a"
        )
        for directory in (None, str(tmp_path / "files"))
    )
    assert uniform.threshold == 0 and uniform.profile["held_out"][0]["source_recovered"] == 1
    assert lcsqs.load_superstring_area(tmp_path / "a").stages == repeats.stages != ()

import json

import pytest

import lcsqs
from helpers import read_events
from lcsqs.clique.area import CliqueArea
from lcsqs.io.model_files import PRETRAINED
from lcsqs.lcs.area import LcsArea
from lcsqs.superstring.area import SuperstringArea
from lcsqs_learn import SuperstringAreaConfig, learn_superstring_area
from lcsqs_learn.areas import superstring
from lcsqs_learn.cli.learn_area import main

SIZES = {"source_length": 10_000, "read_length": 100, "samples": 5, "held_out": 1, "workers": 1}


@pytest.fixture
def sampled_indices(monkeypatch, tmp_path):
    """The indices of the sampled sources. A negative entry causes an interruption at that index."""
    monkeypatch.chdir(tmp_path)
    indices, corrections = [], superstring._find_corrections

    def record_call(sets, index):
        if -index in indices[:1] and index:
            indices.clear()
            raise KeyboardInterrupt
        indices.append(index)
        return corrections(sets, index)

    monkeypatch.setattr(superstring, "_find_corrections", record_call)
    return indices


def learn_area(out="area.json", **changes):
    return learn_superstring_area(SuperstringAreaConfig(domain="repeats", **SIZES | changes), out)


def test_interrupted_run_resumes(sampled_indices, tmp_path):
    sampled_indices.append(-3)
    with pytest.raises(KeyboardInterrupt):
        learn_area()
    resumed = learn_area()
    assert sampled_indices == [3, 4]
    assert (
        resumed.content_to_json() == learn_area("fresh.json").content_to_json() and resumed.stages
    )
    run = tmp_path / "runs" / "areas" / "area"
    assert (run / "config.yaml").exists()
    assert len(read_events(run).Scalars("learning/threshold_by_samples")) == 5


def test_only_corrupt_steps_are_recomputed(sampled_indices, tmp_path):
    first = learn_area()
    sampled_indices.clear()
    assert learn_area().to_json() == first.to_json() and not sampled_indices
    for step in ("area", "sampling-1", "sampling-3"):
        (tmp_path / "runs" / "areas" / "area" / "steps" / f"{step}.npz").write_bytes(b"PK")
    assert learn_area().to_json() == first.to_json() and sampled_indices == [1, 3]


def test_changed_settings_or_content_invalidate_the_cache(sampled_indices, tmp_path):
    genome = tmp_path / "genome"
    for seed, changes in ((0, {}), (1, {}), (1, {"seed": 1})):
        genome.write_text(">g\n" + lcsqs.generate("uniform", 9000, 1, 4, seed=seed).strings[0])
        learn_area(folder="genome", **changes)
    learn_area(folder="genome")
    assert sampled_indices == [0, 1, 2, 3, 4] * 3


def test_foreign_log_directory_is_not_modified(sampled_indices, tmp_path):
    old = tmp_path / "events.out.tfevents.1"
    old.write_text("curves of an earlier release")
    learn_area(logdir=".")
    assert old.exists() and not (tmp_path / "run.json").exists()
    assert json.loads((tmp_path / "area.json").read_text())["provenance"]["seed"] == 0


@pytest.mark.parametrize("out", ["genome", "mine.yaml"])
def test_output_never_overwrites_an_input(sampled_indices, tmp_path, out):
    (tmp_path / "genome").write_text(">g\n" + "ACGTT" * 2000)
    (tmp_path / "mine.yaml").write_text(json.dumps(SIZES | {"folder": "genome"}))
    before = (tmp_path / out).read_text()
    with pytest.raises(lcsqs.InputError, match="is the input"):
        main(["superstring", "--config", "mine.yaml", "--out", out])
    assert (tmp_path / out).read_text() == before and not sampled_indices


@pytest.mark.parametrize("kind", [LcsArea, CliqueArea, SuperstringArea])
def test_version_1_areas_round_trip(tmp_path, kind):
    for name, area in kind.load_all_pretrained().items():
        area.save(tmp_path / name)
        files = tmp_path / name, PRETRAINED / kind.PROBLEM / f"{name}.json"
        saved, pretrained = (json.loads(file.read_text()) for file in files)
        assert saved == pretrained and pretrained["provenance"]["package_version"] == "0.1.0"

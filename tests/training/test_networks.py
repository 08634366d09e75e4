"""Plain modules on every kind of input, through every strategy, into a file and back."""

import subprocess
import sys

import numpy as np
import pytest
import torch
from torch import nn

import lcsqs
import lcsqs_learn
from helpers import SMALL
from lcsqs.models.predictors import OnnxGraph
from lcsqs.runtime.budget import Budget
from lcsqs_learn import export, load_config, load_network, train
from lcsqs_learn.networks.network import Network
from lcsqs_learn.tasks.cuts import CutTask
from lcsqs_learn.training import train as training
from lcsqs_learn.training.checkpoints import unpack_arrays
from lcsqs_learn.training.splits import load_splits

FEATURES = {"cuts": 6, "positions": len(lcsqs_learn.PositionNetwork().mean), "letters": 7}
QUICK = [*SMALL, "--stopping.epochs=2", "--test_count=2", "--cma.population=6"]
QUICK += ["--reinforce.tries=4", "--adam.labels=planted"]


class CrossStringModule(nn.Module):
    """Pools over the strings, with an operation that has the name of a buffer of `Network`."""

    def __init__(self, features):
        super().__init__()
        self.inner, self.outer = nn.Linear(features, 3), nn.Linear(3, 1)

    def forward(self, inputs):
        hidden = self.inner(inputs).tanh()
        return torch.sigmoid(self.outer(hidden - hidden.mean(dim=0) / 2))


@pytest.mark.parametrize("strategy", ["rkga", "cma", "adam", "reinforce"])
@pytest.mark.parametrize("kind", FEATURES)
def test_every_kind_trains_with_every_strategy(tmp_path, monkeypatch, kind, strategy):
    monkeypatch.setattr(training, "trace_module", lambda *_: "not traced")
    config = load_config("cma", *QUICK, f"--network.kind={kind}", f"--strategy={strategy}")
    module = CrossStringModule(FEATURES[kind])
    first = module.inner.weight.detach().clone()
    run = train(config, tmp_path, network=module)
    checkpoint = torch.load(tmp_path / "last.ckpt")
    assert run.epochs == 2
    samples = load_splits(CutTask().with_config(config, None)).samples["validation"]
    options = vars(config.validator.to_solve_settings()) | {"guide": run.network.as_guide()}
    assert np.mean([lcsqs.solve(s.strings, **options).length for s in samples]) == run.validation
    if strategy == "rkga":  # Its best individual may still be the initial one.
        population = unpack_arrays(checkpoint["optimizer"])["strategy"]["keys"]
        assert len(np.unique(population, axis=0)) > 1
    else:
        assert not checkpoint["state_dict"]["body.inner.weight"].equal(first)
    assert load_network(tmp_path, CrossStringModule(FEATURES[kind])).body.inner.weight.equal(
        module.inner.weight
    )


def test_onnx_model_equals_its_module_and_solves_without_torch(tmp_path):
    config = load_config(
        "positions", *QUICK, "--validator.work_limit=0.005", "--tester.method=soft"
    )
    run = train(config, tmp_path / "run", network=CrossStringModule(FEATURES["positions"]))
    assert run.model.name == "model.onnx" and str(tmp_path).encode() not in run.model.read_bytes()
    with pytest.raises(lcsqs.InputError, match=r"name the file out\.onnx"):
        export(tmp_path / "run", tmp_path / "out.json")
    exported = lcsqs.load_guide(export(tmp_path / "run", tmp_path / "out.onnx"))
    for strings in (lcsqs.generate("tandem", 300, 17).strings, ["abcabc" * 9]):
        instance, solution = lcsqs.Sample(strings).instance(), np.arange(3, dtype=np.int32)
        one, other = (
            g.prior(instance, solution, 0, Budget()) for g in (exported, run.network.as_guide())
        )
        assert one == pytest.approx(other, rel=1e-4)
    program = (
        f"import sys, lcsqs; r = lcsqs.solve(['abcabc', 'cabcabc'], 'beam', {str(run.model)!r});"
        "assert 'torch' not in sys.modules and not r.warnings"
    )
    subprocess.run([sys.executable, "-c", program], check=True)


def test_module_that_onnx_cannot_express_still_trains(tmp_path, caplog):
    class BranchingModule(CrossStringModule):
        def forward(self, inputs):
            return super().forward(inputs if inputs.sum() > 0 else -inputs)

    run = train(load_config("cma", *QUICK), tmp_path, network=BranchingModule(6))
    assert run.model is None and run.epochs == 2 and "ONNX cannot express" in caplog.text
    with pytest.raises(lcsqs.InputError, match="ONNX cannot express"):
        export(tmp_path, tmp_path / "model.onnx")


def test_pretrained_onnx_model_is_a_warm_start(tmp_path, monkeypatch):
    monkeypatch.setattr(training, "trace_module", lambda *_: "not traced")
    flags = "--network.warm_start=letters", "--cma.step=1e-7"
    run = train(load_config("cma", *QUICK, *flags), tmp_path)
    instance = lcsqs.Sample([*lcsqs.generate("flanked", 300, 5).strings, "ab", ""]).instance()
    guides = run.network.as_guide(), lcsqs.load_guide("letters")
    assert np.allclose(*(guide.fractions(instance, 0, Budget()) for guide in guides), atol=0.004)


def test_model_with_external_data_is_rejected(tmp_path):
    import onnx

    model = onnx.load_model_from_string(lcsqs.load_guide("letters").network.content)
    onnx.save(model, tmp_path / "split.onnx", save_as_external_data=True, size_threshold=0)
    with pytest.raises(lcsqs.InputError, match="points at other files"):
        lcsqs.load_guide(tmp_path / "split.onnx")
    with pytest.raises(lcsqs.InputError, match="not a valid ONNX model"):
        OnnxGraph(b"nothing")(np.zeros((1, 1)))


def test_batched_population_equals_sequential_evaluation():
    frozen = nn.Linear(3, 4).requires_grad_(False)
    network = Network(nn.Sequential(frozen, nn.Tanh(), nn.Dropout(), nn.Linear(4, 2, False)), 3)
    rng = np.random.default_rng(0)
    candidates, inputs = rng.normal(size=(5, 8)), [rng.normal(size=(n, 2, 3)) for n in (1, 4)]
    batched = network.predict_population(candidates, inputs)
    for number, _ in enumerate(network.iterate_weights(candidates)):
        for outputs, rows in zip(batched, inputs):
            assert outputs[number] == pytest.approx(network.to_numpy_model()(rows), abs=1e-5)


def test_validation_by_auto_passes_incumbents_to_the_model(tmp_path, monkeypatch):
    incumbent_lengths, prior = [], lcsqs.load_guide("positions").__class__.prior
    monkeypatch.setattr(
        type(lcsqs.load_guide("positions")),
        "prior",
        lambda *given: incumbent_lengths.append(len(given[2])) or prior(*given),
    )
    train(
        load_config(
            "positions",
            *QUICK,
            "--tester.method=beam",
            "--validation.n=900",
            "--validation.family=tandem",
            "--validation.count=2",
            "--validator.work_limit=0.1",
        ),
        tmp_path,
    )
    assert max(incumbent_lengths) > 0

import json
import subprocess
import sys

import pytest

import lcsqs
from lcsqs.io.model_files import PRETRAINED, open_atomic
from lcsqs_learn.configuration import list_presets

LOADERS = {
    "guides": lcsqs.load_guide,
    "lcs": lcsqs.load_lcs_area,
    "clique": lcsqs.load_clique_area,
    "superstring": lcsqs.load_superstring_area,
}
PRETRAINED_FILES = sorted(PRETRAINED.glob("*/*.json"))


def generate_corruptions(value):
    """Copies with one part replaced, along the first branch of each list."""
    yield from ("text", None, float("nan"))
    if isinstance(value, dict):
        for key in value.keys() - {"provenance", "profile"}:
            yield {name: item for name, item in value.items() if name != key}
            yield from (value | {key: corrupt} for corrupt in generate_corruptions(value[key]))
    elif isinstance(value, list) and value:
        yield from ([corrupt, *value[1:]] for corrupt in generate_corruptions(value[0]))


@pytest.mark.parametrize("path", PRETRAINED_FILES, ids=lambda path: path.stem)
def test_pretrained_files_round_trip_and_have_a_preset(path):
    document, directory = json.loads(path.read_text()), path.parent.name
    content = json.loads(json.dumps(LOADERS[directory](path.stem).to_json()))
    assert content == {
        key: document[key] for key in document.keys() - {"format", "version", "provenance"}
    }
    assert path.stem in list_presets("" if directory == "guides" else directory)


@pytest.mark.parametrize(
    "name",
    ["guides/cma", "guides/positions", "lcs/uniform-4", "clique/gnp-0.5", "superstring/repeats"],
)
def test_every_corruption_is_rejected(tmp_path, name):
    text, path = (PRETRAINED / f"{name}.json").read_text(), tmp_path / "file.json"
    texts = [json.dumps(corrupt) for corrupt in generate_corruptions(json.loads(text))]
    optional = ('"stages": {"clique"', '"stages": {"independent"')  # An area may have one goal.
    for corrupt in [text[:200], *texts]:
        if (
            name.startswith("clique")
            and corrupt.count('": [{"target"') == 1
            and any(o in corrupt for o in optional)
        ):
            continue
        path.write_text(corrupt)
        with pytest.raises(lcsqs.InputError, match=r"file\.json"):
            LOADERS[name.split("/")[0]](path)


def test_failed_write_preserves_the_old_file(tmp_path):
    path = tmp_path / "model.json"
    path.write_text("old")
    with pytest.raises(ZeroDivisionError), open_atomic(path) as file:
        file.write(b"new")
        raise ZeroDivisionError
    assert [file.read_text() for file in tmp_path.iterdir()] == ["old"]


def test_writing_to_redirected_stdout_appends(tmp_path):
    log = tmp_path / "log"
    log.write_text("earlier\n")
    program = (
        "from lcsqs.io.model_files import write_text; write_text('/dev/stdout', 'file'); print()"
    )
    with log.open("a") as output:
        subprocess.run([sys.executable, "-c", program], stdout=output, check=True)
    assert log.read_text() == "earlier\nfile\n"

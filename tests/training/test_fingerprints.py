"""The identity of a user's code changes with its behaviour, and not with its formatting."""

import runpy
import sys
import types

import pytest

from lcsqs_learn.runs import code_identity
from lcsqs_learn.runs.fingerprints import fingerprint


@pytest.fixture
def load_function(tmp_path):
    def load(text):
        (tmp_path / "method.py").write_text(text)
        return runpy.run_path(str(tmp_path / "method.py"))["method"]

    return load


def test_source_identifies_a_function_without_bytecode(load_function, monkeypatch):
    monkeypatch.delattr(code_identity, "_describe_compiled_code")
    first = fingerprint(load_function("def method(x): return x + 1"))
    assert fingerprint(load_function("\ndef method( x ):\n  # Note.\n  return (x+1)")) == first
    assert fingerprint(load_function("def method(x): return x - 1")) != first


def test_function_is_not_identified_by_a_later_version_of_its_file(load_function):
    loaded_earlier = load_function("def method(x): return x + 1")
    loaded_later = load_function("def method(x): return x + 20")
    assert fingerprint(loaded_earlier) != fingerprint(loaded_later)


@pytest.mark.parametrize(
    "text",
    [
        "import user_settings\ndef method(): return user_settings.WIDTH",
        "def method():\n  from user_settings import WIDTH\n  return WIDTH",
    ],
)
def test_attribute_of_a_user_module_is_part_of_the_identity(load_function, monkeypatch, text):
    module = types.ModuleType("user_settings")
    monkeypatch.setitem(sys.modules, "user_settings", module)
    method, identities = load_function(text), []
    for module.WIDTH in (1, 2, 1):
        identities.append(fingerprint(method))
    assert identities[0] == identities[2] != identities[1]


def test_list_counts_unless_it_is_only_appended_to():
    entries = []
    functions = (
        lambda: entries.append(1),
        lambda: entries.append(len(entries)),
    )
    before = [*map(fingerprint, functions)]
    entries.append(0)
    assert [fingerprint(f) == old for f, old in zip(functions, before)] == [True, False]

"""`solve --local`, `--support`, the hint, their plots, and `verify` on their results."""

import json
from pathlib import Path

import pytest

import lcsqs
from lcsqs.cli.main import run_command
from lcsqs.square.embedding import format_square_bed

RELEASED = Path(__file__).parent / "released_results"


@pytest.fixture
def cli(tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)
    to_residues = str.maketrans("bjo", "vwy")
    unit, flank, outlier = (
        string.translate(to_residues) for string in lcsqs.generate("uniform", 120, 3, 20).strings
    )
    unit = unit[:40]
    homologs = [flank[:n] + unit + unit[:20] + unit[21:] + flank[80:] for n in (10, 20, 30, 40)]
    records = dict(zip(["a", "b", "odd$one", "c", "d"], [*homologs[:2], outlier, *homologs[2:]]))
    files = {"family.fa": records, "three.fa": {"x": flank[7:57] + 3 * unit + flank[60:]}}
    for file, content in files.items():
        text = "".join(f">{name}\n{string}\n" for name, string in content.items())
        Path(file).write_text(text)

    def cli(command):
        return run_command(command.split()), capsys.readouterr().out

    return cli


def is_verified(cli, result, file):
    Path("result.json").write_text(json.dumps(result))
    return cli(f"verify result.json {file}")[0] == 0


def test_local_square_copies_are_in_every_output_format(cli):
    summary = cli("solve three.fa --local --shuffles 99 --bed a.bed --plot a.svg")[1]
    assert "51-90 and 91-130: 100% identical, 40 apart" in summary
    assert "3 copies of about 40: 51-90, 91-130, 131-170" in summary and "p = 0.01" in summary
    features = [line.split("\t")[1:4] for line in Path("a.bed").read_text().splitlines()]
    assert features[0] == ["50", "90", "copy1"] and features[-1] == ["130", "170", "repeat1.3"]
    assert "Against 99 shuffles: p = 0.01" in Path("a.svg").read_text()

    result = json.loads(cli("solve three.fa --local --json")[1])
    assert result["repeats"][0]["copies"] == [[50, 90], [90, 130], [130, 170]]
    assert result["strings"][0]["second"] == list(range(90, 130))
    assert is_verified(cli, result, "three.fa")
    assert not is_verified(cli, result | {"score": 41}, "three.fa")


@pytest.mark.parametrize("command", ["solve", "solve --local", "lcs"])
def test_support_reports_excluded_strings_and_verify_checks_them(cli, command):
    result = json.loads(cli(f"{command} family.fa --support 4 --work-limit 0.2 --json")[1])
    assert result["left_out"] == ["odd$one"] and result["length"] >= 70
    assert is_verified(cli, result, "family.fa")
    for tampered in ({"left_out": ["a"]}, {"left_out": []}, {"left_out": ["z"]}, {"support": 5}):
        assert not is_verified(cli, result | tampered, "family.fa")


def test_all_outputs_omit_excluded_strings(cli):
    out = cli("solve family.fa --support 4 --work-limit 0.2 --fasta a.fa --plot a.svg")[1]
    assert "excluded  odd$one" in out and "Excluded: 1" in Path("a.svg").read_text()
    strings = dict(zip("abxcd", lcsqs.read_sequences("family.fa").strings))
    lines = Path("a.fa").read_text().split()
    assert len(lines) == 8 * 3
    assert all(text.upper() in strings[head[1]] for head, text in zip(lines[::3], lines[2::3]))


@pytest.mark.parametrize("command", ["solve", "lcs"])
def test_hint_names_only_a_real_outlier(cli, command):
    assert "hint      without odd$one" in cli(f"{command} family.fa --work-limit 0.5")[1]
    Path("even.txt").write_text("\n".join(lcsqs.generate("uniform", 200, 4, 4).strings))
    assert json.loads(cli(f"{command} even.txt --work-limit 0.5 --json")[1])["hint"] is None


def test_bed_rejects_duplicate_names():
    embeddings = lcsqs.place_square("ab", ["abab", "abab"], [2, 2], ["same", "same"])
    with pytest.raises(lcsqs.InputError, match="different name"):
        format_square_bed(embeddings)


@pytest.mark.parametrize("kind", ["square", "lcs", "superstring", "clique", "independent"])
def test_verify_opens_results_of_version_0_1_0(capsys, kind):
    source = "five.dimacs" if kind in ("clique", "independent") else "three.fasta"
    assert run_command(["verify", str(RELEASED / f"{kind}.json"), str(RELEASED / source)]) == 0
    assert capsys.readouterr().out.startswith("valid: ")

"""The published results, and the harness that reports them."""

import gzip
import hashlib
import json
import tempfile
from importlib.resources import files

import numpy as np
import pytest
from matplotlib.image import imread

from jacobi_pca import cov, examples, native, validation
from jacobi_pca.validation.__main__ import main
from jacobi_pca.validation.checks import Section, as_printed, at_most
from jacobi_pca.validation.published import iris, mnist, recipe, wine


@pytest.fixture
def sections(monkeypatch, tmp_path):
    """The sections that the harness will run: at first, one that passes and draws a picture."""

    def draws(folder):
        (folder / "a.png").write_text("new")
        return Section("Draws", [as_printed("pi", "3.14", np.pi)], pictures=[folder / "a.png"])

    runners = [draws]
    monkeypatch.setattr(validation, "_section_runners", lambda: runners)
    monkeypatch.setattr(tempfile, "tempdir", str(tmp_path))
    return runners


@pytest.mark.parametrize(("example", "n_pictures"), [(wine, 4), (iris, 2), (mnist, 1)])
def test_every_published_figure_is_reproduced(example, n_pictures, tmp_path):
    section = example.run(tmp_path)
    assert section.checks
    assert [check for check in section.checks if not check.passed] == []
    assert len(set(section.pictures)) == n_pictures
    assert all(imread(path).std() > 0.05 for path in section.pictures)


def test_the_wrong_divisor_is_caught(monkeypatch, tmp_path):
    monkeypatch.setattr(recipe, "cov", lambda X: cov(X, ddof=0))
    failed = [check.name for check in iris.run(tmp_path).checks if not check.passed]
    assert "step by step: eigenvalue* 1" in failed
    assert not any(name.startswith("PCA") for name in failed)


def test_a_figure_must_match_to_its_last_printed_digit():
    assert as_printed("", "0.10", 0.0971).passed
    assert not any(as_printed("", "0.10", x).passed for x in (0.0949, 0.1051, -0.1, np.nan))
    assert not at_most("", np.nan, 1).passed


def test_the_mnist_table_is_the_tutorials():
    packed = (files("jacobi_pca.examples") / "mnist_012.csv.gz").read_bytes()
    digest = hashlib.sha256(gzip.decompress(packed)).hexdigest()
    assert digest == "7b374fcbc1f3352557beeb56ef26dd7f6cf31c0e31a870f89cf44b644412a185"


def test_an_unknown_example_lists_the_known_ones():
    with pytest.raises(ValueError, match="wine, iris, mnist"):
        examples.load("digits")


def test_the_harness_has_all_five_sections():
    names = [run.__module__.rpartition(".")[2] for run in validation._section_runners()]
    assert names == ["wine", "iris", "mnist", "lapack_ratios", "accuracy"]


def test_a_mismatch_is_printed_and_sets_the_exit_code(sections, capsys):
    assert main([]) == 0
    sections.append(lambda folder: Section("Wrong", [as_printed("e", "2.71", np.e)]))
    assert main([]) == 1
    assert "FAIL Wrong: e: expected 2.71, computed 2.7183" in capsys.readouterr().out


def test_a_crash_fails_and_the_other_sections_still_run(sections, capsys):
    sections.insert(0, lambda folder: 1 / 0)
    assert main([]) == 1
    printed = capsys.readouterr().out
    assert "ZeroDivisionError" in printed
    assert "3.1416" in printed


def test_json_is_strict_and_records_the_run(sections, capsys):
    sections.append(lambda folder: Section("Broken", [at_most("error", np.nan, 1)]))
    assert main(["--json"]) == 1
    record = json.loads(capsys.readouterr().out, parse_constant=pytest.fail)
    assert record["cpu_variant"] == native.VARIANT
    assert record["versions"]["numpy"] == np.__version__
    assert [record["passed"], *(s["passed"] for s in record["sections"])] == [False, True, False]
    assert [s["checks"][0]["computed"] for s in record["sections"]] == [np.pi, "nan"]


def test_no_file_of_the_users_is_overwritten(sections, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "a.png").write_text("mine")
    assert main([]) == 0
    for folder in (".", "a.png"):
        with pytest.raises(SystemExit, match="2"):
            main(["--pictures", folder])
    assert (tmp_path / "a.png").read_text() == "mine"
    assert main(["--pictures", "new/folder"]) == 0
    assert (tmp_path / "new/folder/a.png").read_text() == "new"

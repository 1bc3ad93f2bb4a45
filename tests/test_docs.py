"""The manual's examples run, and its links lead somewhere."""

import doctest
import re
from pathlib import Path

import matplotlib.pyplot as plt
import pytest

from jacobi_pca import PCA, examples

ROOT = Path(__file__).parents[1]
PAGES = [ROOT / "README.md", *sorted(ROOT.glob("docs/*.md"))]
EXAMPLES = {
    page.name: blocks
    for page in PAGES
    if (blocks := re.findall(r"^```python\n(.*?)^```", page.read_text("utf-8"), re.S | re.M))
}


@pytest.mark.parametrize("page", EXAMPLES)
def test_examples_run_in_order(page, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    plt.switch_backend("agg")
    namespace = {}
    for block in EXAMPLES[page]:
        exec(compile(block, page, "exec"), namespace)
    plt.close("all")


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links_lead_to_files(page):
    targets = re.findall(r"\]\((?!https?:|#)([^)#\s]+)", page.read_text("utf-8"))
    assert [target for target in targets if not (page.parent / target).exists()] == []


METHODS = ["fit", "fit_transform", "partial_fit", "transform", "inverse_transform", "score_samples"]


@pytest.mark.parametrize("thing", [PCA, *(getattr(PCA, name) for name in METHODS), examples.load])
def test_help_has_an_example_that_runs(thing):
    namespace = {"PCA": PCA, "load": examples.load}
    test = doctest.DocTestParser().get_doctest(thing.__doc__, namespace, thing.__name__, None, None)
    failed, attempted = doctest.DocTestRunner().run(test)
    assert (failed, attempted > 0) == (0, True)

"""The commands from end to end, with LAPACK's SVD as the truth."""

import base64
import csv
import io
import json
import os
import re
import subprocess
import sys
from html.parser import HTMLParser
from importlib.resources import files
from pathlib import Path
from typing import NamedTuple
from xml.etree import ElementTree

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose, assert_array_equal

from jacobi_pca import PCA, diagnostics, validation
from jacobi_pca.cli import analysis, main
from jacobi_pca.fit import as_fit
from jacobi_pca.reporting import page, panels, sample
from jacobi_pca.tables import sources
from jacobi_pca.validation.exact import exact_variances

RANDOM = np.random.default_rng(0)
X = RANDOM.normal(size=(40, 3)) @ [[2, 1, 0], [0, 1, 1], [1, 0, 1.5]] + 10
FRAME = pd.DataFrame(X, columns=["a", "b", "c"])


class Result(NamedTuple):
    code: int
    out: str
    err: str

    @property
    def json(self):
        assert self.code == 0, self.err
        return json.loads(self.out)

    @property
    def frame(self):
        assert self.code == 0, self.err
        return pd.read_csv(io.StringIO(self.out))


def truth(X):
    """Variances and axes, each axis with its largest loading positive."""
    _, s, V = np.linalg.svd(X - X.mean(axis=0), full_matrices=False)
    return s**2 / (len(X) - 1), V * np.sign(V[range(len(V)), abs(V).argmax(axis=1)])[:, None]


@pytest.fixture
def run(tmp_path, monkeypatch, capsys):
    """Runs a command in a folder that holds FRAME as t.csv."""
    monkeypatch.chdir(tmp_path)
    FRAME.to_csv("t.csv", index=False)

    def run(command):
        monkeypatch.setattr(sys, "argv", ["jacobi-pca", *command.split()])
        with pytest.raises(SystemExit) as stop:
            main()
        return Result(stop.value.code, *capsys.readouterr())

    return run


@pytest.fixture
def no_pictures(monkeypatch):
    monkeypatch.setattr(panels, "_draw", lambda *arguments, **options: "picture")


@pytest.fixture
def streaming(monkeypatch):
    monkeypatch.setattr(sources, "BATCH_CHARACTERS", 200)
    monkeypatch.setattr(sources, "MIN_BATCH_ROWS", 1)
    monkeypatch.setattr(analysis, "MOST_CELLS_HELD", 30)


def test_mnist_needs_neither_pandas_nor_scikit_learn():
    path = files("jacobi_pca") / "examples" / "mnist_012.csv.gz"
    command = [sys.executable, "-X", "importtime", "-m", "jacobi_pca.cli", "fit", str(path)]
    done = subprocess.run([*command, "--label", "0"], capture_output=True, text=True, check=True)
    assert "3,147 rows, 784 features" in done.stdout
    shares = re.findall(r"^PC[12] +\S+ +(\S+)", done.stdout, re.MULTILINE)
    assert [round(float(share), 2) for share in shares] == [0.22, 0.10]
    assert not re.search(r"\| +(pandas|sklearn|matplotlib)$", done.stderr, re.MULTILINE)


def test_help_imports_nothing_numerical():
    command = [sys.executable, "-X", "importtime", "-m", "jacobi_pca.cli", "--help"]
    done = subprocess.run(command, capture_output=True, text=True, check=True)
    assert "transform" in done.stdout
    assert not re.search(r"\| +(numpy|pyarrow)$", done.stderr, re.MULTILINE)


def test_without_the_extra_it_says_what_to_install(run, monkeypatch):
    monkeypatch.setitem(sys.modules, "typer", None)
    monkeypatch.delitem(sys.modules, "jacobi_pca.cli.commands", raising=False)
    code, _, err = run("--help")
    assert code == 2
    assert 'pip install "jacobi-pca[cli]"' in err


@pytest.mark.parametrize("standardize", [False, True])
@pytest.mark.parametrize("streamed", [False, True])
def test_json(run, request, standardize, streamed):
    if streamed:
        request.getfixturevalue("streaming")
    facts = run("fit t.csv -k 2 --json" + " --standardize" * standardize).json
    variances, _ = truth(X / X.std(axis=0, ddof=1) if standardize else X)
    assert (facts["n_samples"], facts["features"]) == (40, ["a", "b", "c"])
    assert_allclose(facts["explained_variance"], variances[:2], rtol=1e-12)
    assert_allclose(facts["explained_variance_ratio"], variances[:2] / variances.sum(), rtol=1e-12)


@pytest.mark.parametrize(("k", "kept"), [("0.5", 2), ("parallel", 3), ("1", 1)])
def test_ways_to_choose_k(run, k, kept):
    assert run(f"fit --example wine --standardize -k {k} --json").json["n_components"] == kept


def test_warnings(run):
    assert re.search("'proline' holds 99.8% .* --standardize", run("fit --example wine").out)
    assert run("fit --example wine --standardize --json").json["warnings"] == []
    assert run("fit --example iris --json").json["warnings"] == []
    FRAME.assign(name=["x", "Subtotal", *"x" * 38]).to_csv("parts.csv", index=False)
    assert "look like totals are taken as data: 3." in run("fit parts.csv").out
    FRAME.to_csv("id.csv", index_label="Id")
    assert re.search("Counting up .*: Id.* --drop", run("fit id.csv --standardize").out)


@pytest.mark.parametrize("streamed", [False, True])
def test_files_and_missing_rows(run, request, no_pictures, monkeypatch, streamed):
    if streamed:
        request.getfixturevalue("streaming")
        monkeypatch.setattr(sample, "MOST_ROWS", 20)
    frame = FRAME.assign(kind=["x", "y"] * 20).rename(index="r{}".format)
    frame.loc[["r3", "r7"], "b"] = frame.loc[["r7"], "c"] = np.nan
    frame.to_csv("gaps.csv")
    facts = run("fit gaps.csv --label kind --out out --json").json
    assert (facts["n_samples"], facts["missing"]) == (38, {"b": 2, "c": 1})
    assert "2 of 40 rows for missing values in: b (2), c (1)" in facts["warnings"][0]
    assert sorted(os.listdir("out")) == ["loadings.csv", "model.npz", "report.html", "scores.csv"]

    complete = frame.dropna()[["a", "b", "c"]]
    _, axes = truth(complete.to_numpy())
    expected = ((complete - complete.mean()) @ axes.T).reindex(frame.index)
    scores = pd.read_csv("out/scores.csv", index_col=0)
    assert scores.pop("kind").to_dict() == frame["kind"].to_dict()
    assert_allclose(scores, expected, atol=1e-12)
    loadings = pd.read_csv("out/loadings.csv", index_col=0)
    assert_allclose(loadings, axes.T, atol=1e-12)
    pca = PCA.load("out/model.npz")
    digits = np.loadtxt("out/loadings.csv", delimiter=",", skiprows=1, usecols=(1, 2, 3))
    assert_array_equal(pca.components_, digits.T)
    assert_allclose(pca.transform(complete), expected.dropna(), atol=1e-12)
    page = Path("out/report.html").read_text("utf-8")
    assert ("Not audited" in page, "Pass: " in page) == (streamed, not streamed)


@pytest.mark.parametrize("last", [[*FRAME.sum().round(1), ""], [*FRAME.mean(), "Average"]])
def test_a_summary_row_is_not_fitted_in_silence(run, last):
    frame = FRAME.assign(name="x")
    frame.loc[40] = last
    frame.to_csv("sum.csv", index=False)
    assert re.search("row 42 seems to sum up .* --last-row 41", run("fit sum.csv").err)
    assert run("fit sum.csv --last-row 41 --json").json["n_samples"] == 40
    facts = run("fit sum.csv --last-row 42 --json").json
    assert facts["n_samples"] == 41
    assert "Rows that look like totals are taken as data: 42." in facts["warnings"]


def test_timestamps_in_nanoseconds(run, no_pictures):
    steps = np.arange(1000)
    pd.DataFrame({"t": 1_700_000_000_000_000_001 + steps}).to_csv("ns.csv", index=False)
    variance = run("fit ns.csv --out out --json").json["explained_variance"]
    assert_allclose(variance, 1000 * 1001 / 12, rtol=1e-14)
    assert_array_equal(pd.read_csv("out/scores.csv")["PC1"], steps - 499.5)
    Path("new.csv").write_text("t\n1700000000000000601\n")
    assert list(run("transform out/model.npz new.csv").frame["PC1"]) == [100.5]
    assert run("audit ns.csv --model out/model.npz").code == 0


@pytest.mark.parametrize("streamed", [False, True])
def test_start_end_and_duration_over_years(run, request, rng, no_pictures, streamed):
    """These span more than 2⁵³, so that no origin would let doubles hold them."""
    if streamed:
        request.getfixturevalue("streaming")
    start, duration = 16 * 10**17 + rng.integers(10**17, size=90), rng.integers(10**13, size=90)
    table = np.column_stack([start, start + duration, duration, rng.poisson(2, 90)])
    pd.DataFrame(table, columns=[*"abcd"]).to_csv("years.csv", index=False)
    found = run("fit years.csv --out out --json").json["explained_variance"]
    assert_allclose(found, exact_variances(table), rtol=1e-10)
    assert run("audit years.csv --model out/model.npz --tolerance 1e-4").code == 0
    assert "Fail:" not in Path("out/report.html").read_text("utf-8")
    PCA().fit(pd.read_csv("years.csv").astype(float)).save("rounded.npz")
    assert run("audit years.csv --model rounded.npz --tolerance 1e-4").code == 1


def test_long_integers_with_gaps_are_standardized_as_exact(run):
    cells = [f"{1_700_000_000_000_000_001 + step},{step}" for step in (3, 0, 7, 1, 12)]
    Path("gaps.csv").write_text("\n".join(["t,x", ",5", *cells]))
    found = run("fit gaps.csv --standardize --json").json["explained_variance"]
    assert_allclose(found, [2, 0], rtol=1e-14)


class Page(HTMLParser):
    def __init__(self, path):
        super().__init__()
        self.tags, self.text, self.links, self.pictures = set(), [], [], {}
        self.feed(Path(path).read_text("utf-8"))

    def handle_starttag(self, tag, attributes):
        self.tags.add(tag)
        attributes = dict(attributes)
        self.links += [attributes[name] for name in ("src", "href") if name in attributes]
        if tag == "img":
            svg = ElementTree.fromstring(base64.b64decode(attributes["src"].partition(",")[2]))
            self.pictures[attributes["alt"]] = list(svg.itertext())

    def handle_data(self, data):
        self.text.append(data)


def test_names_and_labels_stay_text(run):
    texts = ["<b>", "$x^$", "=1+1", "[red]x", "-a", "@b", "名前", "\x1b[2J"]
    frame = pd.DataFrame(np.random.default_rng(1).normal(size=(40, 8)), columns=texts)
    frame.assign(kind=texts * 5).to_csv("<i>.csv", index=False)
    code, out, err = run("fit <i>.csv --label kind --out out")
    assert (code, err) == (0, "")
    assert all(text in out for text in texts[:-1])
    assert "\x1b" not in out

    page = Page("out/report.html")
    assert not page.tags & {"b", "i", "script"}
    assert all(link.startswith(("data:", "#")) for link in page.links)
    assert len(page.pictures) == 8
    assert set(texts[:-1]) <= set(page.text)
    for title in ("Scores", "Biplot", "Decision regions", "Loadings", "Correlation circle"):
        assert set(texts[:-1]) <= set(page.pictures[title])

    guarded = ["<b>", "$x^$", "'=1+1", "[red]x", "'-a", "'@b", "名前", "\ufffd[2J"]
    for name in ("scores", "loadings"):
        with open(f"out/{name}.csv", encoding="utf-8", newline="") as file:
            assert [row[0] for row in csv.reader(file)][1:9] == guarded


def test_a_formula_in_a_heading_is_guarded_and_a_negative_label_is_not(run):
    PCA(1).fit(FRAME).save("m.npz")
    FRAME.assign(**{"=A1": ["-1", "-1.5e-3", "-1+1", "+2"] * 10}).to_csv("n.csv", index=False)
    labels = run("transform m.npz n.csv --label =A1").frame["'=A1"]
    assert list(labels[:4]) == ["-1", "-1.5e-3", "'-1+1", "+2"]


def test_rows_that_are_pictures_are_drawn_so(run, no_pictures):
    np.save("p.npy", np.random.default_rng(2).random((20, 64)))
    assert run("fit p.npy --out out").code == 0
    assert "Components as images" in Path("out/report.html").read_text("utf-8")


def test_the_report_judges_outliers_as_a_smaller_fit_would():
    fit = as_fit(PCA().fit(X))
    small = fit._replace(model=panels._truncated(fit.model, 1))
    found, expected = (diagnostics.outliers(pca, X) for pca in (small, PCA(1).fit(X)))
    assert_allclose([found.t2_limit, found.q_limit], [expected.t2_limit, expected.q_limit])


def test_transform_matches_columns_by_name(run):
    pca = PCA(2, standardize=True, whiten=True).fit(FRAME)
    pca.save("m.npz")
    FRAME[["c", "a", "b"]].assign(other=1.5, name="x")[:5].to_csv("new.csv", index=False)
    result = run("transform m.npz new.csv")
    assert list(result.frame) == ["name", "PC1", "PC2"]
    assert_allclose(result.frame[["PC1", "PC2"]], pca.transform(FRAME[:5]), rtol=1e-13)
    assert "Not in the model: other" in result.err
    assert run("transform m.npz new.csv --out s.csv").code == 0
    assert Path("s.csv").read_text() == result.out

    FRAME[["a", "c"]].to_csv("few.csv", index=False)
    assert "no column 'b', which the model names" in run("transform m.npz few.csv").err


def test_transform_without_names_goes_by_position(run):
    pca = PCA(1).fit(X)
    pca.save("m.npz")
    assert_allclose(run("transform m.npz t.csv").frame, pca.transform(X), rtol=1e-13)
    assert "3 unnamed features, but t.csv has 2" in run("transform m.npz t.csv --drop a").err
    Path("gap.csv").write_text("a,b,c\n1,2,3\n1,,3\n4,5,6\n")
    assert list(run("transform m.npz gap.csv").frame["PC1"].isna()) == [False, True, False]


def test_audit_exit_codes(run):
    PCA(standardize=True).fit(FRAME).save("m.npz")
    assert run("audit t.csv --model m.npz --json").json["verdict"] == "pass"
    assert run("audit t.csv --model m.npz --no-standardize").code == 1
    assert run("audit t.csv --model t.csv").code == 2
    assert run("audit t.csv --model m.npz --tolerance 1e-15").code == 3


def test_audit_of_exports(run):
    variances, axes = truth(X)
    command = "audit t.csv --loadings l.csv --variances v.csv"

    # R: features in rows, here in another order, and more variances than axes.
    pd.DataFrame(axes[:2].T, ["a", "b", "c"], ["PC1", "PC2"])[::-1].to_csv("l.csv")
    pd.DataFrame({"x": variances}, [1, 2, 3]).to_csv("v.csv")
    assert run(command).code == 0
    # pandas: features in columns, under their names or under counts.
    pd.Series(variances).to_csv("v.csv", index=False)
    pd.DataFrame(axes, columns=["a", "b", "c"])[["b", "c", "a"]].to_csv("l.csv")
    assert run(command).code == 0
    pd.DataFrame(axes[:2]).to_csv("l.csv")
    assert run(command).code == 0
    # MATLAB: bare numbers.
    np.savetxt("l.csv", axes.T, delimiter=",")
    np.savetxt("v.csv", variances * 39 / 40)
    assert "--axes-in" in run(command).err
    assert run(f"{command} --axes-in columns").code == 1
    assert run(f"{command} --axes-in columns --ddof 0").code == 0
    assert run(f"{command} --axes-in rows --ddof 0").code == 1


def test_the_audits_advice_names_flags(run):
    variances, axes = truth(X)
    command = "audit t.csv --loadings l.csv --variances v.csv --axes-in"

    def advice(axes, variances, flags="rows"):
        np.savetxt("l.csv", axes, delimiter=",")
        np.savetxt("v.csv", variances)
        return json.loads(run(f"{command} {flags} --json").out)["causes"][0]

    assert advice(axes, variances * 39 / 40).endswith("pass --ddof 0")
    assert advice(axes, variances, "rows --standardize").endswith("pass --no-standardize")
    assert advice(axes, variances, "rows --no-center").endswith("pass --center")
    assert advice(axes, variances, "columns").endswith("see --axes-in")
    assert advice(axes.round(3), variances.round(3)).endswith("pass --digits 3")
    assert run(f"{command} rows --digits 3").code == 0
    assert run(f"{command} rows --digits 4").code == 1


@pytest.mark.parametrize("top", ['"x"\n', ""])
@pytest.mark.parametrize("name", ['"{}"', '"Comp.{}"'])
@pytest.mark.parametrize("k", [1, 3])
def test_audit_reads_rs_write_table(run, k, name, top):
    variances, axes = truth(X)
    rows = [f"{name.format(i + 1)} {value:.15g}\n" for i, value in enumerate(variances)]
    Path("v.txt").write_text(top + "".join(rows))
    lines = [" ".join(f'"PC{i + 1}"' for i in range(k))]
    lines += [" ".join([f'"{n}"', *map(str, x)]) for n, x in zip("abc", axes[:k].T, strict=True)]
    Path("l.txt").write_text("\n".join(lines))
    assert run("audit t.csv --loadings l.txt --variances v.txt").code == 0


def test_audit_judges_a_whole_model_and_its_scores(run):
    frame = FRAME.assign(kind=np.arange(40) % 3)
    frame.loc[7, "b"] = np.nan
    frame.to_csv("t.csv", index=False)
    assert run("fit t.csv --label kind -k 2 --standardize --out o").code == 0
    command = "audit t.csv --model o/model.npz"
    assert "Not judged: scores." in run(command).out
    record = run(f"{command} --scores o/scores.csv --json").json
    assert (record["not_judged"], record["column_names"]) == ([], ["a", "b", "c"])

    scores = pd.read_csv("o/scores.csv")
    scores[["PC2", "PC1"]].to_csv("s.csv")
    assert run(f"{command} --scores s.csv").code == 0
    scores[["PC2"]].to_csv("s.csv")
    assert "no scores for component 1" in run(f"{command} --scores s.csv").err
    scores.loc[3, "PC2"] *= 1.001
    scores.to_csv("s.csv", index=False)
    assert "the scores of PC 2" in run(f"{command} --scores s.csv").out
    pca = PCA.load("o/model.npz")
    pca.scale_[2] *= 2
    pca.save("o/model.npz")
    assert "the scale of column 'c'" in run(command).out


def test_float32_files_get_their_own_tolerance(run):
    single = np.column_stack([X, np.float32(X / 3) * 3 / np.float32(X)]).astype("f4")[:, :4]
    np.save("single.npy", single)
    pca = PCA(3, standardize=True).fit(single)
    pca.save("m.npz")
    assert run("audit single.npy --model m.npz --json").json["tolerance"] == 1e-3

    variances, axes = truth(X)
    np.save("l.npy", np.float32(axes[:2]))
    np.savetxt("l.csv", axes[:2], delimiter=",")
    np.savetxt("v.csv", variances)
    FRAME.astype("f4").to_parquet("t.parquet")
    for data, loadings, tolerance in [
        ("t.csv", "l.csv", 1e-6),
        ("t.csv", "l.npy", 1e-3),
        ("t.parquet", "l.csv", 1e-3),
    ]:
        result = run(f"audit {data} --loadings {loadings} --variances v.csv --json")
        assert result.json["tolerance"] == tolerance


def test_integers_beside_float32_stay_exact_in_an_audit(run):
    frame = FRAME.astype("f4").assign(seconds=1_700_000_000 + np.arange(40) ** 2 % 97)
    frame.to_parquet("t.parquet")
    Z = frame.to_numpy(float)
    variances, axes = truth((Z - Z.mean(axis=0)) / Z.std(axis=0, ddof=1))
    np.savetxt("l.csv", axes[:2], delimiter=",")
    np.savetxt("v.csv", variances)
    record = run("audit t.parquet --loadings l.csv --variances v.csv --standardize --json").json
    assert record["rounding_columns"] == []


def test_the_report_shows_an_audit_that_fails():
    pca = PCA().fit(FRAME)
    pca.mean_[0] += 1
    rows = sample.Rows(X, np.arange(40).astype(str), None, are_all=True)
    assert "Fail: errors above" in page.render(as_fit(pca), rows, "t.csv", [], [])


@pytest.mark.parametrize("passed", [True, False])
def test_validate_reports_by_its_exit_code(run, monkeypatch, passed):
    monkeypatch.setattr(validation, "validate", lambda pictures, as_json: passed and as_json)
    assert run("validate --json").code == (0 if passed else 1)


@pytest.mark.parametrize(
    ("command", "message"),
    [
        ("fit", "either a FILE or an --example"),
        ("fit absent.csv", "absent.csv: there is no such file"),
        ("fit .", "not a regular file"),
        ("fit t.csv -k 4", "-k 4 is more than the number of features, 3"),
        ("fit t.csv -k 1.0", "-k takes"),
        ("fit t.csv --label kind", "no column 'kind' to take as the label"),
        ("fit t.csv --drop a --drop b --drop c", "no column of numbers is left"),
        ("fit t.csv --last-row 2", "at least 2 complete rows, and there are 1"),
        ("fit t.csv --encoding klingon", "--encoding klingon is not known"),
        ("fit t.csv --delimiter ab", "--delimiter takes one"),
        ("fit t.csv --out t.csv", "--out must name a folder"),
        ("transform absent.npz t.csv", "absent.npz: No such file"),
        ("transform t.csv t.csv", "not a jacobi-pca model file"),
        ("audit t.csv", "either --model, or both"),
    ],
)
def test_errors_are_one_line(run, command, message):
    code, out, err = run(command)
    assert (code, out, err.count("\n")) == (2, "", 1)
    assert message in err


def test_inputs_are_never_overwritten(run):
    PCA().fit(FRAME).save("m.npz")
    os.link("t.csv", "scores.csv")
    before = Path("t.csv").read_bytes(), Path("m.npz").read_bytes()
    for command in (
        "fit t.csv --out .",
        "transform m.npz t.csv --out ./t.csv",
        "transform m.npz t.csv --out m.npz",
    ):
        assert "would be overwritten" in run(command).err
    assert (Path("t.csv").read_bytes(), Path("m.npz").read_bytes()) == before


def test_a_failure_leaves_earlier_results_as_they_were(run, no_pictures, monkeypatch):
    def fail(*arguments):
        raise OSError("No space left on device")

    assert run("fit t.csv --out out").code == 0
    before = {path: path.read_bytes() for path in Path("out").iterdir()}
    monkeypatch.setattr(page, "render", fail)
    assert run("fit t.csv -k 1 --out out").code == 2
    assert {path: path.read_bytes() for path in Path("out").iterdir()} == before

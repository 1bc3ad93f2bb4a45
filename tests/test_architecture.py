"""The rules of docs/architecture.md that a program can check."""

import ast
import os
import re
import subprocess
import sys
from collections import Counter
from graphlib import TopologicalSorter
from importlib import import_module
from importlib.util import resolve_name
from pathlib import Path

import numpy as np
import pytest
import scipy.sparse
from problems import ordinary
from structured import timestamps, totals

import jacobi_pca
from jacobi_pca import PCA, native

SOURCE = Path(__file__).parents[1] / "src"
GUIDE = (SOURCE.parent / "docs" / "architecture.md").read_text("utf-8")
# Each line of the guide's picture of the layers begins with their names.
LAYERS = [
    re.findall(r"\w+", line.split("  ")[0])
    for line in re.search(r"```text\n(.*?)```", GUIDE, re.S)[1].splitlines()
]
DEPTH = {name: depth for depth, layer in enumerate(LAYERS) for name in layer}
MODULES = {
    ".".join(path.relative_to(SOURCE).with_suffix("").parts).removesuffix(".__init__"): path
    for path in SOURCE.rglob("*.py")
    if path != SOURCE / "jacobi_pca" / "__init__.py"
}


def nodes(module):
    return ast.walk(ast.parse(MODULES[module].read_text(encoding="utf-8")))


def imported_names(module):
    """Wherever in the file: inside functions, and for type checkers, too."""
    package = module if MODULES[module].stem == "__init__" else module.rpartition(".")[0]
    for node in nodes(module):
        if isinstance(node, ast.Import):
            yield from (alias.name for alias in node.names)
        elif isinstance(node, ast.ImportFrom):
            origin = resolve_name("." * node.level + (node.module or ""), package)
            yield from (f"{origin}.{alias.name}" for alias in node.names)


def test_imports_run_downward():
    assert len(MODULES) > 20
    upward = []
    for module in MODULES:
        own = module.split(".")[1]
        for name in imported_names(module):
            package, other, *_ = *name.split("."), own
            if package == "jacobi_pca" and other != own and DEPTH[other] <= DEPTH[own]:
                upward.append(f"{module} imports {name}")
    assert upward == []


def test_no_module_imports_another_in_a_circle():
    def module_of(name):
        return name if name in MODULES else name.rpartition(".")[0]

    needs = {module: {*map(module_of, imported_names(module))} for module in MODULES}
    assert set(MODULES) <= set(TopologicalSorter(needs).static_order())


def test_no_two_classes_share_a_name():
    classes = [node for module in MODULES for node in nodes(module) if type(node) is ast.ClassDef]
    assert [name for name, n in Counter(each.name for each in classes).items() if n > 1] == []


@pytest.mark.parametrize("package", ["certify", "diagnostics", "eigen", "fit", "plot"])
def test_no_module_has_the_name_of_a_public_function(package):
    public = import_module(f"jacobi_pca.{package}").__all__
    assert [name for name in public if f"jacobi_pca.{package}.{name}" in MODULES] == []


def test_only_the_command_line_speaks_of_flags():
    for module in (module for module in MODULES if module.split(".")[1] != "cli"):
        assert not re.findall(r"(?<![-\w])--[a-z]\w+", MODULES[module].read_text("utf-8")), module


def calls_during(job):
    """Each call of one of our Python functions, as (caller, callee). A kernel may be the caller."""
    calls = []

    def name_of(frame):
        return frame.f_globals.get("__name__", "") if frame else ""

    def record(frame, event, _):
        if event == "call" and name_of(frame) in MODULES:
            caller = frame.f_back
            while caller and name_of(caller) not in MODULES:
                caller = caller.f_back
            calls.append((name_of(caller), name_of(frame)))

    sys.setprofile(record)
    try:
        job()
    finally:
        sys.setprofile(None)
    return calls


def huge_column(rng):
    return np.column_stack([rng.random(18) * 1e16, ordinary(18, 45)])


WAYS = {
    "tall": (lambda rng: ordinary(500, 220), None, "eigen.one_sided"),
    "second look": (lambda rng: timestamps(rng, 80, 8), None, "fit.refinement"),
    "wide": (huge_column, None, "fit.wide_refinement"),
    "leading": (lambda rng: ordinary(900, 600), 3, "eigen.lanczos"),
    "float32": (lambda rng: ordinary(900, 600).astype("f4"), 3, "fit.rough"),
    "remainder": (lambda rng: np.tile(ordinary(700, 3), 200), 5, "fit.remainder"),
    "sparse": (lambda rng: scipy.sparse.csr_array(totals(rng, 80, 8)), 0.9, "native.sparse"),
}


@pytest.mark.parametrize("way", WAYS)
@pytest.mark.parametrize("method", ["fit", "partial_fit"])
def test_x_never_climbs_back_up_a_layer(rng, method, way):
    make, k, landmark = WAYS[way]
    X, pca = make(rng), PCA(k, n_threads=1)
    calls = calls_during(lambda: getattr(pca, method)(X).components_)
    climbs = {
        (caller, callee)
        for caller, callee in calls
        if caller and DEPTH[callee.split(".")[1]] < DEPTH[caller.split(".")[1]]
    }
    assert climbs == set()
    assert method != "fit" or f"jacobi_pca.{landmark}" in {callee for _, callee in calls}


def test_the_guide_shows_the_way_of_x_in_order(rng):
    X = timestamps(rng, 80, 8)
    table = GUIDE.partition("## The way of X")[2].partition("\n## ")[0]
    files = re.findall(r"`(\w+/\w+)\.py`", "".join(re.findall(r"^\| \d+ \|[^|]*", table, re.M)))
    calls = calls_during(lambda: PCA(n_threads=1).fit(X))
    passed = iter(module for call in calls for module in call)
    assert len(files) > 12
    assert [file for file in files if f"jacobi_pca.{file.replace('/', '.')}" not in passed] == []


def test_no_other_library_solves_an_eigenproblem():
    solvers = {"eig", "eigh", "eigvals", "eigvalsh", "eigsh", "svd", "svds", "svdvals", "lobpcg"}
    for module in MODULES:
        used = {ast.unparse(node) for node in nodes(module) if isinstance(node, ast.Attribute)}
        for name in used | set(imported_names(module)):
            assert "sklearn.decomposition" not in name, module
            assert not ("linalg." in name and name.rpartition(".")[2] in solvers), module


def python(code, **environment):
    command = [sys.executable, "-c", code]
    return subprocess.run(command, env=os.environ | environment, capture_output=True, text=True)


def test_eigh_cov_and_a_fit_need_only_numpy():
    code = "import sys; from jacobi_pca import cov, eigh, fit; X = [[1, 2], [3, 5]]\n"
    code += "eigh(cov(X)); fit.fit_model(X)\n"
    code += "print(sorted({'sklearn', 'scipy', 'matplotlib'} & set(sys.modules)))"
    assert python(code).stdout == "[]\n"


def test_examples_load_after_a_bare_import():
    code = "import jacobi_pca; print(jacobi_pca.examples.load('mnist').X.shape)"
    assert python(code).stdout == "(3147, 784)\n"
    assert "examples" in dir(jacobi_pca)


@pytest.mark.parametrize("variant", native.available_variants())
def test_the_environment_picks_the_variant(variant):
    code = "from jacobi_pca import native; print(native.kernels.jacobi.__name__)"
    assert python(code, JACOBI_PCA_KERNELS=variant).stdout.strip().endswith(variant)


def test_an_unknown_variant_is_refused():
    error = python("from jacobi_pca import eigh", JACOBI_PCA_KERNELS="x86_64_v9").stderr
    assert "this machine runs only baseline" in error

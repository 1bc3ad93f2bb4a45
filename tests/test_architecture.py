"""The rules of docs/architecture.md that a program can check."""

import ast
import os
import subprocess
import sys
from importlib.util import resolve_name
from pathlib import Path

import pytest

from jacobi_pca import native

SOURCE = Path(__file__).parents[1] / "src"
LAYERS = [
    {"cli"},
    {"validation"},
    {"plot"},
    {"estimator", "textbook", "examples"},
    {"certify", "diagnostics", "storage"},
    {"fit"},
    {"data"},
    {"likelihood"},
    {"residuals"},
    {"model"},
    {"covariance", "eigen"},
    {"centring"},
    {"native", "weights"},
    {"arrays", "files", "_kernels"},
]
DEPTH = {name: depth for depth, layer in enumerate(LAYERS) for name in layer}
DEPTH |= {"PCA": DEPTH["estimator"], "audit": DEPTH["certify"], "__version__": len(LAYERS)}
MODULES = sorted(
    path
    for path in SOURCE.rglob("*.py")
    if path.parent != SOURCE / "jacobi_pca" or path.stem != "__init__"
)


def imported_names(path):
    package = ".".join(path.relative_to(SOURCE).parts[:-1])
    for node in ast.walk(ast.parse(path.read_text(encoding="utf-8"))):
        if isinstance(node, ast.Import):
            yield from (alias.name for alias in node.names)
        elif isinstance(node, ast.ImportFrom):
            module = resolve_name("." * node.level + (node.module or ""), package)
            yield from (f"{module}.{alias.name}" for alias in node.names)


def test_imports_run_downward():
    assert len(MODULES) > 20
    upward = []
    for path in MODULES:
        own = path.relative_to(SOURCE).with_suffix("").parts[1]
        for name in imported_names(path):
            package, other, *_ = *name.split("."), own
            if package == "jacobi_pca" and other != own and DEPTH[other] <= DEPTH[own]:
                upward.append(f"{path.relative_to(SOURCE)} imports {name}")
    assert upward == []


def test_no_other_library_solves_an_eigenproblem():
    solvers = {"eig", "eigh", "eigvals", "eigvalsh", "eigsh", "svd", "svds", "svdvals", "lobpcg"}
    for path in MODULES:
        tree = ast.parse(path.read_text(encoding="utf-8"))
        used = {ast.unparse(node) for node in ast.walk(tree) if isinstance(node, ast.Attribute)}
        for name in used | set(imported_names(path)):
            assert "sklearn.decomposition" not in name, path
            assert not ("linalg." in name and name.rpartition(".")[2] in solvers), path


def python(code, **environment):
    command = [sys.executable, "-c", code]
    return subprocess.run(command, env=os.environ | environment, capture_output=True, text=True)


def test_eigh_and_cov_need_only_numpy():
    code = "import sys; from jacobi_pca import cov, eigh; eigh(cov([[1, 2], [3, 5]]))\n"
    code += "print(sorted({'sklearn', 'scipy', 'matplotlib'} & set(sys.modules)))"
    assert python(code).stdout == "[]\n"


@pytest.mark.parametrize("variant", native.available_variants())
def test_the_environment_picks_the_variant(variant):
    code = "from jacobi_pca import native; print(native.kernels.jacobi.__name__)"
    assert python(code, JACOBI_PCA_KERNELS=variant).stdout.strip().endswith(variant)


def test_an_unknown_variant_is_refused():
    error = python("from jacobi_pca import eigh", JACOBI_PCA_KERNELS="x86_64_v9").stderr
    assert "this machine runs only baseline" in error

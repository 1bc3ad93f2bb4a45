"""LAPACK's acceptance test for a symmetric eigensolver, applied to `eigh` on the catalogue."""

from pathlib import Path

import numpy as np

from jacobi_pca import eigh
from jacobi_pca.validation.catalogue import CATALOGUE, SIZES, ULP, Matrix
from jacobi_pca.validation.checks import Check, Listing, Section, at_most

THRESHOLD = 50


def ratios(A: Matrix, w: Matrix, V: Matrix) -> tuple[float, float]:
    """‖A − V diag(w) Vᵀ‖ / (‖A‖ n ulp) and ‖I − VVᵀ‖ / (n ulp), in the 1-norm.

    A backward stable solver keeps both near 1.
    """
    # Scaling by a power of two is exact, and keeps this check from overflowing or underflowing.
    exponent = np.frexp(np.abs(A).max())[1]
    A, w, n = np.ldexp(A, -exponent), np.ldexp(w, -exponent), len(A)
    size = max(float(np.linalg.norm(A, 1)), np.finfo(float).tiny)
    residual = float(np.linalg.norm(A - V * w @ V.T, 1)) / size
    return residual / (n * ULP), float(np.linalg.norm(np.eye(n) - V @ V.T, 1)) / (n * ULP)


def run(picture_folder: Path) -> Section:
    rows, unsorted = [], 0
    for name, recipe in CATALOGUE.items():
        by_size = []
        for A in map(recipe, SIZES):
            w, V = eigh(A)
            by_size.append(ratios(A, w, V))
            unsorted += not (w[:-1] <= w[1:]).all()
        rows.append([name, *np.max(by_size, axis=0).tolist()])

    # NumPy's max, unlike Python's, lets a NaN through to fail the check.
    residual, orthogonality = np.max([row[1:] for row in rows], axis=0)
    w, V = eigh(np.empty((0, 0)))
    count = len(CATALOGUE) * len(SIZES)
    checks = [
        at_most(f"largest residual ratio of {count} matrices", residual, THRESHOLD),
        at_most(f"largest orthogonality ratio of {count} matrices", orthogonality, THRESHOLD),
        Check("spectra not in ascending order", "0", unsorted, unsorted == 0),
        Check(
            "entries returned at size 0", "0", w.size + V.size, (w.shape, V.shape) == ((0,), (0, 0))
        ),
    ]
    title = f"The largest ratios over sizes {', '.join(map(str, SIZES))}"
    table = Listing(title, ["matrix", "residual", "orthogonality"], rows)
    return Section("LAPACK's acceptance ratios for eigh", checks, [table])

"""Iris, after Yuichi Sugita's notes on that chapter of Python Machine Learning (Qiita, 2019)."""

from pathlib import Path

import numpy as np
from scipy.optimize import linprog

from jacobi_pca import PCA, cov, plot
from jacobi_pca.arrays import Floats
from jacobi_pca.validation.checks import Listing, Section, as_printed, at_most
from jacobi_pca.validation.published import recipe
from jacobi_pca.validation.published.recipe import all_as_printed, picture

EIGENVALUES = "2.92605120 0.95479387 0.13823146 0.01938501"
ROUNDING = 1e-14  # about ten ulps of the largest eigenvalue


def run(picture_folder: Path) -> Section:
    data = recipe.split("iris")
    species = data.train_labels
    C = cov(data.train)
    checks = all_as_printed("training shape", "105 4", data.train.shape)
    tables = [_matrix_table("covariance C", C)]
    for route, solve in recipe.ROUTES.items():
        variances, _, V, project = solve(data.train)
        L, V_inverse = np.diag(variances), np.linalg.inv(V)
        product = V @ L @ V_inverse
        scores = project(data.train)[:, :2]
        apart = _separable(scores[species == "setosa"], scores[species != "setosa"])
        overlap = not _separable(scores[species == "versicolor"], scores[species == "virginica"])
        checks += [
            *all_as_printed(f"{route}: eigenvalue*", EIGENVALUES, variances),
            at_most(f"{route}: max |V L inv(V) - C|", abs(product - C).max(), ROUNDING),
            at_most(f"{route}: max |inv(V) - V.T|", abs(V_inverse - V.T).max(), ROUNDING),
            as_printed(f"{route}: a line sets setosa apart (1 = yes)", "1", apart),
            as_printed(f"{route}: the other two overlap (1 = yes)", "1", overlap),
        ]
        shown = {
            "eigenvalues L": L,
            "eigenvectors V": V,
            "inv(V)": V_inverse,
            "V L inv(V)": product,
        }
        tables += [_matrix_table(f"{route}: {name}", matrix) for name, matrix in shown.items()]

    pca = PCA().fit(data.train)
    scores = pca.transform(data.train)
    pictures = [
        picture(picture_folder / "iris-pareto.png", "Iris", plot.pareto, pca),
        picture(picture_folder / "iris-scores.png", "Iris", plot.scores, scores, species, pca=pca),
    ]
    return Section("Iris (Yuichi Sugita, Qiita, 2019-09-29)", checks, tables, pictures)


def _separable(these: Floats, those: Floats) -> bool:
    """Whether some line w·x + b is at most −1 on these points and at least 1 on those."""
    rows = np.vstack([np.insert(these, 2, 1, axis=1), -np.insert(those, 2, 1, axis=1)])
    return linprog(np.zeros(3), rows, -np.ones(len(rows)), bounds=(None, None)).success


def _matrix_table(title: str, matrix: Floats) -> Listing:
    return Listing(title, [str(j + 1) for j in range(len(matrix))], matrix.tolist())

"""Wine, after Raschka and Mirjalili, Python Machine Learning, 2nd edition, chapter 5."""

from pathlib import Path

import numpy as np
from sklearn.linear_model import LogisticRegression

from jacobi_pca import PCA, plot
from jacobi_pca.arrays import Floats
from jacobi_pca.validation.checks import Check, Section, as_printed
from jacobi_pca.validation.published import recipe
from jacobi_pca.validation.published.recipe import all_as_printed, picture

EIGENVALUES = """
    4.84274532 2.41602459 1.54845825 0.96120438 0.84166161 0.66206340 0.51828472
    0.34650377 0.31313680 0.21357215 0.18086130 0.15362835 0.10754642"""
RATIOS = """
    0.36951469 0.18434927 0.11815159 0.07334252 0.06422108 0.05051724 0.03954654
    0.02643918 0.02389319 0.01629614 0.01380021 0.01172226 0.00820609"""
PC1 = """
    -0.13724218 0.24724326 -0.02545159 0.20694508 -0.15436582 -0.39376952 -0.41735106
    0.30572896 -0.30668347 0.07554066 -0.32613263 -0.36861022 -0.29669651"""
PC2 = """
    0.50303478 0.16487119 0.24456476 -0.11352904 0.28974518 0.05080104 -0.02287338
    0.09048885 0.00835233 0.54977581 -0.20716433 -0.24902536 0.38022942"""
FIRST_ROW = "2.38299011 0.45458499"


def run(picture_folder: Path) -> Section:
    data = recipe.split("wine")
    checks = all_as_printed("training shape", "124 13", data.train.shape)
    for route, solve in recipe.ROUTES.items():
        solution = solve(data.train)
        checks += _spectrum_checks(route, solution.variances, solution.ratios, solution.axes)
        checks += _score_checks(route, solution, data)

    # The book scales by the divisor n, then takes the covariance by n − 1. We use n − 1 for both.
    pca = PCA(standardize=True).fit(data.raw_train)
    checks += _spectrum_checks(
        "standardize=True (variances x 124/123)",
        pca.explained_variance_ * 124 / 123,
        pca.explained_variance_ratio_,
        pca.components_.T,
    )
    title = "Wine (Raschka and Mirjalili, Python Machine Learning, 2nd edition, chapter 5)"
    return Section(title, checks, pictures=_pictures(picture_folder, data))


def _published_signs(axes: Floats) -> Floats:
    """An eigenvector's sign is arbitrary: ±1 for each of the first two, to point as the book's."""
    published = np.array([PC1.split(), PC2.split()], dtype=float).T
    return np.sign((axes[:, :2] * published).sum(axis=0))


def _spectrum_checks(route: str, variances: Floats, ratios: Floats, axes: Floats) -> list[Check]:
    first, second = (axes[:, :2] * _published_signs(axes)).T
    return [
        *all_as_printed(f"{route}: eigenvalue", EIGENVALUES, variances),
        *all_as_printed(f"{route}: ratio", RATIOS, ratios),
        as_printed(f"{route}: percent in the first two", "55.4", 100 * ratios[:2].sum()),
        *all_as_printed(f"{route}: PC1 loading", PC1, first),
        *all_as_printed(f"{route}: PC2 loading", PC2, second),
    ]


def _score_checks(route: str, solution: recipe.Solution, data: recipe.Split) -> list[Check]:
    signs = _published_signs(solution.axes)
    train, test = (solution.project(rows)[:, :2] * signs for rows in (data.train, data.test))
    predict = LogisticRegression().fit(train, data.train_labels).predict
    return [
        *all_as_printed(f"{route}: first row's score", FIRST_ROW, train[0]),
        as_printed(
            f"{route}: training rows right*", "122", sum(predict(train) == data.train_labels)
        ),
        as_printed(f"{route}: test rows right*", "50", sum(predict(test) == data.test_labels)),
    ]


def _pictures(folder: Path, data: recipe.Split) -> list[Path]:
    pca = PCA().fit(data.train)
    train, test = pca.transform(data.train)[:, :2], pca.transform(data.test)[:, :2]
    classifier = LogisticRegression().fit(train, data.train_labels)
    parts = {"training": (train, data.train_labels), "test": (test, data.test_labels)}
    return [
        picture(folder / "wine-pareto.png", "Wine", plot.pareto, pca),
        picture(folder / "wine-scores.png", "Wine", plot.scores, *parts["training"], pca=pca),
        *(
            picture(
                folder / f"wine-regions-{part}.png",
                f"Wine: logistic regression, {part} rows",
                plot.decision_regions,
                classifier,
                *rows,
                pca=pca,
            )
            for part, rows in parts.items()
        ),
    ]

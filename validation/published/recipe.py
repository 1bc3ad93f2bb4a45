"""The steps that the worked examples share."""

from collections.abc import Callable, Iterable
from pathlib import Path
from typing import NamedTuple

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from sklearn.model_selection import train_test_split
from sklearn.preprocessing import StandardScaler

from jacobi_pca import PCA, cov, eigh, examples
from jacobi_pca.arrays import Floats
from jacobi_pca.validation.checks import Check, as_printed


class Split(NamedTuple):
    """A table split 70 : 30, and standardized by its training rows with the divisor n."""

    raw_train: Floats
    train: Floats
    test: Floats
    train_labels: np.ndarray
    test_labels: np.ndarray


class Solution(NamedTuple):
    """A PCA of the training rows, however it was reached."""

    variances: Floats
    ratios: Floats
    axes: Floats  # in columns
    project: Callable[[Floats], Floats]


def split(name: str) -> Split:
    X, _, y = examples.load(name)
    train, test, y_train, y_test = train_test_split(X, y, test_size=0.3, stratify=y, random_state=0)
    scaler = StandardScaler().fit(train)
    return Split(train, scaler.transform(train), scaler.transform(test), y_train, y_test)


def step_by_step(train: Floats) -> Solution:
    """Covariance, eigenpairs, sort, projection matrix. The columns are already centred."""
    values, vectors = eigh(cov(train))
    order = np.argsort(-values)
    W = vectors[:, order]
    return Solution(values[order], values[order] / values.sum(), W, lambda rows: rows @ W)


def through_estimator(train: Floats) -> Solution:
    pca = PCA().fit(train)
    return Solution(
        pca.explained_variance_, pca.explained_variance_ratio_, pca.components_.T, pca.transform
    )


ROUTES = {"step by step": step_by_step, "PCA": through_estimator}


def all_as_printed(name: str, published: str, computed: Iterable[float]) -> list[Check]:
    """A check for each of the numbers in `published`, named `name` 1, `name` 2 and so on."""
    pairs = zip(published.split(), computed, strict=True)
    return [as_printed(f"{name} {i}", text, value) for i, (text, value) in enumerate(pairs, 1)]


def picture(
    path: Path, title: str, draw: Callable[..., Axes], *args: object, **options: object
) -> Path:
    """Call a function of `jacobi_pca.plot`, and save what it draws."""
    figure = Figure(layout="constrained")
    draw(*args, **options, ax=figure.subplots()).set_title(title, loc="left")
    figure.savefig(path, dpi=120)
    return path

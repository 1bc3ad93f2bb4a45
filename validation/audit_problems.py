"""Seeded random audits: small, hard inputs of every kind, with right and wrong claims."""

from types import SimpleNamespace
from typing import Any, NamedTuple

import numpy as np
import scipy.sparse

from jacobi_pca import PCA, eigh
from jacobi_pca.fit import Options, fit_rows

_RESULTS = (
    *("components_", "explained_variance_", "explained_variance_ratio_", "singular_values_"),
    *("noise_variance_", "mean_", "scale_"),
)


class Audit(NamedTuple):
    X: Any  # the table, or the symmetric matrix
    arguments: dict[str, Any]  # of `audit` or `audit_eigh`
    kinds: set[str]


def random_audit(seed: int) -> Audit:
    rng = np.random.default_rng(seed)
    # How wrong the claims are; and a tolerance that cannot be met drives the later stages.
    error = rng.choice([0, 0, 10 ** rng.uniform(-16, -3), 1])
    with np.errstate(all="ignore"):
        problem = (_of_eigenpairs if seed % 6 == 5 else _of_pca)(rng, error)
    problem.arguments["tolerance"] = rng.choice([1e-2, 1e-6, 1e-6, 1e-12, 1e-15])
    return problem


def random_data(rng: np.random.Generator) -> np.ndarray:
    """A small table, tall or wide, with any mix of the things that make PCA hard."""

    def chance(p: float) -> bool:
        return rng.random() < p

    n, d = rng.integers(2, 13, size=2)
    if chance(0.15):
        n, d = rng.permutation([rng.integers(130, 400), rng.integers(2, 7)])
        d = min(d, 140)
    X = rng.standard_normal((n, d))
    match rng.choice(["mixed", "collinear", "low rank", "integers", "near ties", "ties"]):
        case "mixed":
            X = X @ rng.standard_normal((d, d))
        case "collinear":
            rank = rng.integers(1, d)
            X = X[:, :rank] @ rng.standard_normal((rank, d)) + 10 ** rng.uniform(-18, -3) * X
        case "low rank":
            rank = rng.integers(1, d)
            X = np.rint(4 * X[:, :rank]) @ rng.integers(-3, 4, (rank, d))
        case "integers":
            X = np.rint(X * 10 ** rng.uniform(0, 17)).astype(np.int64)
            return X + rng.integers(-(2**62), 2**62, d) * chance(0.6)
        case "near ties":
            Q = np.linalg.qr(X - X.mean(axis=0) if n > d else X.T).Q
            X = (Q if n > d else Q.T) + 10 ** rng.uniform(-17, -6) * X
        case "ties":
            X = np.eye(n, d) * rng.integers(1, 3, d)

    if chance(0.4):
        X = X + rng.standard_normal(d) * 10 ** rng.uniform(0, 14)
    if chance(0.4):
        X = X * 10 ** (rng.uniform(-1, 1, d) * rng.choice([2, 6, 14]))
    if chance(0.15):
        X[:, rng.integers(d)] = rng.choice([0, 0.1, 1e30])
    if chance(0.15):
        return X.astype(np.float32)
    return X * 10 ** rng.uniform(-290, 270) if chance(0.2) else X


def _of_pca(rng: np.random.Generator, error: float) -> Audit:
    chances = {"weights": 0.3, "sparse": 0.25, "leading": 0.4, "scores": 0.4, "digits": 0.15}
    kinds = {kind for kind, chance in chances.items() if rng.random() < chance}
    form = str(rng.choice(["arrays", "model", "model", "pipeline", "truncated svd"]))
    kinds = (kinds | {form}) - ({"weights"} if form == "truncated svd" else set())
    X, weights = _table(rng, kinds)
    options: dict[str, Any] = {
        "center": form == "pipeline" or (form != "truncated svd" and rng.random() < 0.8),
        "standardize": form == "pipeline" or (form != "truncated svd" and rng.random() < 0.3),
        "ddof": int(form == "pipeline" or (form != "truncated svd" and rng.random() < 0.7)),
    }
    size = min(X.shape[1], len(X) if weights is None else np.count_nonzero(weights))
    is_truncated = "leading" in kinds or rng.random() < 0.4
    k = int(rng.integers(1, max(size, 2))) if is_truncated else int(size)
    whiten = form == "model" and "digits" not in kinds and rng.random() < 0.3
    pca = PCA(k, whiten=whiten, **options).fit(X, sample_weight=weights)
    scores = pca.transform(X)
    digits = int(rng.integers(2, 9)) if "digits" in kinds else None

    def spoiled(value: Any, entrywise: bool = True) -> Any:
        noise = error * rng.standard_normal(np.shape(value))
        spoilt = np.asarray(value * (1 + noise) if entrywise else value + noise, value.dtype)
        if digits is None:
            return spoilt
        return np.where(abs(spoilt) < 1e9, spoilt.round(digits), spoilt)

    shown = {name: spoiled(getattr(pca, name), name != "components_") for name in _RESULTS}
    shown["components_"][~shown["components_"].any(axis=1), 0] = 1
    arguments: dict[str, Any] = {"sample_weight": weights, "digits": digits}
    arguments["scores"] = spoiled(scores) if "scores" in kinds else None
    if form == "arrays":
        arguments |= {"components": shown["components_"], "variances": shown["explained_variance_"]}
        arguments |= options
    elif form == "model":
        for name, value in shown.items():
            setattr(pca, name, value)
        arguments["model"] = pca
    elif form == "pipeline":
        arguments["model"] = _pipeline(shown, pca.model_.total_weight)
    else:
        variances = scores.astype(float).var(axis=0)
        shown["explained_variance_"] = np.nan_to_num(spoiled(variances))
        shown["explained_variance_ratio_"] = spoiled(variances / X.astype(float).var(axis=0).sum())
        arguments["model"] = SimpleNamespace(**{name: shown[name] for name in _RESULTS[:4]})
    return Audit(scipy.sparse.csr_array(X) if "sparse" in kinds else X, arguments, kinds)


def _table(rng: np.random.Generator, kinds: set[str]) -> tuple[np.ndarray, np.ndarray | None]:
    while True:
        X, weights = random_data(rng), None
        if "sparse" in kinds:
            X = X * (rng.random(X.shape) < rng.choice([0.1, 0.5, 1], X.shape[1]))
        if "weights" in kinds:
            weights = rng.lognormal(0, rng.choice([1, 8]), len(X)) * (rng.random(len(X)) < 0.85)
            weights = np.ceil(weights) if rng.random() < 0.3 else weights
            weights *= 10.0 ** rng.choice([0, 40])
        rows = X if weights is None else X[weights > 0]
        has_variance = len(rows) > 1 and (rows != rows[0]).any()
        if has_variance and (weights is None or weights.sum() >= 2) and not _is_faint(X, weights):
            return X, weights


def _is_faint(X: np.ndarray, weights: np.ndarray | None) -> bool:
    """Whether a column may vary only by its rounding, for which the reference has no rule."""
    if X.dtype.kind != "f":
        return False
    model = fit_rows(X, Options(0, ddof=0), weights).result
    rows = X if weights is None else X[weights > 0]
    is_faint = model.column_deviations <= 4 * np.finfo(X.dtype).eps * np.abs(model.mean)
    return bool((is_faint & (rows != rows[0]).any(axis=0)).any())


def _pipeline(shown: dict[str, Any], n: float) -> SimpleNamespace:
    """A standardized fit, as a `StandardScaler` and a PCA would show it."""
    scale, stretch = shown["scale_"] * ((n - 1) / n) ** 0.5, n / (n - 1)
    scaler = SimpleNamespace(
        with_mean=True, with_std=True, mean_=shown["mean_"], scale_=scale, var_=scale**2
    )
    scaler.n_features_in_ = len(scale)
    pca = SimpleNamespace(
        components_=shown["components_"],
        explained_variance_=shown["explained_variance_"] * stretch,
        explained_variance_ratio_=shown["explained_variance_ratio_"],
        mean_=np.full(len(scale), 1e-17),
    )
    return SimpleNamespace(steps=[("scaler", scaler), ("pca", pca)])


def _of_eigenpairs(rng: np.random.Generator, error: float) -> Audit:
    d = int(rng.integers(1, 13))
    F = rng.standard_normal((d, d))
    signs = rng.choice([1, -1], d) if rng.random() < 0.5 else np.ones(d)
    match rng.choice(["plain", "low rank", "steep", "near ties", "ties"]):
        case "low rank":
            F = F * (rng.random(d) < 0.6)
            F = np.rint(4 * F) if rng.random() < 0.5 else F
        case "steep":
            F = F * 10 ** rng.uniform(-9, 0, d)
        case "near ties":
            F = np.linalg.qr(F).Q + 10 ** rng.uniform(-17, -6) * F
        case "ties":
            F = np.diag(rng.integers(0, 3, d))
    if rng.random() < 0.5:
        F = F * 10 ** (rng.uniform(-1, 1, (d, 1)) * rng.choice([2, 6, 14]))
    A = np.tril(F * signs @ F.T) * (10 ** rng.uniform(-250, 250) if rng.random() < 0.2 else 1)
    A += np.tril(A, -1).T
    w, V = eigh(A)
    order = rng.permutation(d)
    w, V = w * (1 + error * rng.standard_normal(d)), V + error * rng.standard_normal((d, d))
    return Audit(A, {"w": w[order], "V": V[:, order]}, {"eigh"})

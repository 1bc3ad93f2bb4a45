"""The exact PCA of the stored numbers, as a reference for everything else.

Every float is a rational number, so the covariance matrix and its characteristic polynomial can
be formed without rounding. FLINT then encloses the polynomial's roots in balls as small as we ask.
"""

from collections.abc import Iterable, Sequence
from fractions import Fraction
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

try:
    from flint import arb, arb_mat, ctx, fmpq, fmpq_mat
except ImportError as error:
    raise ImportError(
        "exact references need python-flint: pip install 'jacobi-pca[validation]'"
    ) from error


def exact_variances(
    X: ArrayLike,
    *,
    center: bool = True,
    standardize: bool = False,
    ddof: int = 1,
    weights: ArrayLike | None = None,
) -> NDArray[np.float64]:
    """The principal variances of X, one per column, descending and correct to the last bit.

    `weights` are frequencies: the divisor is their sum less `ddof`. Exact zeros are 0; a variance
    beyond the range of floats is inf or 0.
    """
    exact = ExactPCA(
        X, center=center, standardize=standardize, ddof=ddof, weights=weights, scale_bits=96
    )
    return np.array([_nearest_float(value) for value in exact.values()])


class ExactSpectrum:
    """The eigenvalues and eigenspaces of a symmetric matrix, from its characteristic polynomial.

    The polynomial may lack factors x, for eigenvalues that are 0.
    """

    _size: int
    _polynomial: Any

    def _matrix(self) -> arb_mat:
        raise NotImplementedError

    def values(self, bits: int = 128) -> list[arb]:
        """Balls around all the eigenvalues, descending, each with about `bits` correct bits."""
        return [root for root, count in self._spectrum(bits) for _ in range(count)]

    def axis(self, index: int, bits: int = 1024) -> NDArray[np.float64]:
        """The unit axis of a value that is not 0, with each entry right however small it is."""
        value, d = self.values(bits // 2)[index].mid(), self._size
        with ctx.workprec(bits):
            shifted = self._matrix()
            for k in range(d):
                shifted[k, k] -= value * (1 + arb(2) ** (-bits // 4))
            # One step of inverse iteration, from so close, leaves nothing of the other axes.
            start = arb_mat(d, 1, [arb(k + 2).sqrt().sin() for k in range(d)])
            axis = shifted.solve(start, algorithm="approx")
            axis /= (axis.transpose() * axis)[0, 0].sqrt()
        return np.array([_nearest_float(entry) for entry in axis.entries()])

    def projections(
        self, axes: ArrayLike, groups: Sequence[Iterable[int]], bits: int = 2048
    ) -> list[list[arb]]:
        """For each row of `axes`, its part in the span of a group of exact axes.

        A group that holds one of several equal values takes in their whole eigenspace.
        """
        spectrum = self._spectrum(bits)
        owner = [i for i, (_, count) in enumerate(spectrum) for _ in range(count)]
        with ctx.workprec(bits):
            C, projections = self._matrix(), []
            for axis, group in zip(np.asarray(axes), groups, strict=True):
                v, inside = (
                    arb_mat(fmpq_mat(self._size, 1, _rationals(axis))),
                    arb_mat(self._size, 1),
                )
                for i in {owner[j] for j in group}:
                    # Sylvester's formula: the projector on eigenspace i is ∏ (C − μ)/(λᵢ − μ).
                    part = v
                    for j, (mu, _) in enumerate(spectrum):
                        if j != i:
                            part = (C * part - part * mu) / (spectrum[i][0] - mu)
                    inside += part
                projections.append(inside.entries())
        return projections

    def sines(
        self, axes: ArrayLike, groups: Sequence[Iterable[int]], bits: int = 2048
    ) -> list[arb]:
        """Of the angles from the same rows to the same spans."""
        sines = []
        with ctx.workprec(bits):
            for axis, inside in zip(
                np.asarray(axes), self.projections(axes, groups, bits), strict=True
            ):
                v = list(map(arb, _rationals(axis)))
                outside = sum(((a - b) * (a - b) for a, b in zip(v, inside, strict=True)), arb(0))
                sines.append((outside / sum(a * a for a in v)).nonnegative_part().sqrt())
        return sines

    def _spectrum(self, bits: int) -> list[tuple[arb, int]]:
        """The distinct eigenvalues, descending, with their multiplicities."""
        with ctx.workprec(bits):
            found: list[Any] = self._polynomial.complex_roots()
        roots = [(z.real, count) for z, count in found if z != 0]
        zeros = self._size - sum(count for _, count in roots)
        roots += [(arb(0), zeros)] * (zeros > 0)
        return sorted(roots, key=lambda pair: pair[0].mid(), reverse=True)


class ExactSymmetric(ExactSpectrum):
    def __init__(self, A: ArrayLike) -> None:
        self._size = len(A := np.asarray(A))
        self._A = fmpq_mat(self._size, self._size, _rationals(A))
        self._polynomial = self._A.charpoly()

    def _matrix(self) -> arb_mat:
        return arb_mat(self._A)


class ExactPCA(ExactSpectrum):
    """The covariance matrix of X as rational factors: C = S Zᵀ W Z S, where S² is diagonal.

    Rounding S² to `scale_bits` moves each variance by at most that relative amount, and leaves
    zeros exact. It is far faster, since the entries of C then have no denominators of their own.
    The scales divide by the total weight less `scale_ddof`, which is `ddof` unless it is given.
    """

    def __init__(
        self,
        X: ArrayLike,
        *,
        center: bool = True,
        standardize: bool = False,
        ddof: int = 1,
        weights: ArrayLike | None = None,
        scale_bits: int | None = None,
        scale_ddof: int | None = None,
    ) -> None:
        X = np.asarray(X)
        n, d = X.shape
        self.weights = w = _rationals(np.ones(n) if weights is None else np.asarray(weights))
        self.total_weight = total = sum(w, fmpq(0))
        if total <= ddof:
            raise ValueError(f"the total weight, {total}, must exceed ddof={ddof}")
        Z = fmpq_mat(n, d, _rationals(X))
        mean = fmpq_mat(1, n, w) * Z / total if center else fmpq_mat(1, d)
        Z -= fmpq_mat(n, 1, [1] * n) * mean
        rows, columns = Z.tolist(), Z.transpose().tolist()
        self._size, self._Z, self.means = d, Z, mean.entries()
        self._WZ = _scale_rows(rows, [weight / (total - ddof) for weight in w])
        self.column_variances = [
            sum(a * b for a, b in zip(*pair, strict=True))
            for pair in zip(columns, self._WZ.transpose().tolist(), strict=True)
        ]
        self.gains_squared = [fmpq(1)] * d
        if standardize:
            unit = 1 if scale_ddof is None else (total - scale_ddof) / (total - ddof)
            self.gains_squared = [unit / v if v else fmpq(1) for v in self.column_variances]
            if scale_bits:
                self.gains_squared = [_rounded(s, scale_bits) for s in self.gains_squared]
        # AB and BA have the same nonzero eigenvalues, so the smaller product will do.
        left = _scale_rows(columns, self.gains_squared)
        self._polynomial = (left * self._WZ if d <= n else self._WZ * left).charpoly()

    def scores(self, axis: list[arb]) -> list[arb]:
        """Of every row, at the working precision."""
        return (arb_mat(self._Z) * (self._gains() * arb_mat(self._size, 1, axis))).entries()

    def _gains(self) -> arb_mat:
        S = arb_mat(self._size, self._size)
        for k, square in enumerate(self.gains_squared):
            S[k, k] = arb(square).sqrt()
        return S

    def _matrix(self) -> arb_mat:
        S = self._gains()
        return S * arb_mat(self._Z.transpose() * self._WZ) * S


def _rationals(array: NDArray[np.generic]) -> list[fmpq]:
    return [fmpq(*value.as_integer_ratio()) for value in array.ravel().tolist()]


def _rounded(x: fmpq, bits: int) -> fmpq:
    unit = fmpq(2) ** (x.p.bit_length() - x.q.bit_length() - bits - 1)
    return (x / unit).floor() * unit


def _scale_rows(rows: list[list[fmpq]], factors: list[fmpq]) -> fmpq_mat:
    return fmpq_mat([[f * x for x in row] for row, f in zip(rows, factors, strict=True)])


def _nearest_float(ball: arb) -> float:
    mantissa, exponent = ball.mid().man_exp()
    try:
        return float(int(mantissa) * Fraction(2) ** int(exponent))
    except OverflowError:
        return np.inf

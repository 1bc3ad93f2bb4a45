"""The exact PCA of the stored numbers, as a reference for everything else.

Every float is a rational number, so the covariance matrix and its characteristic polynomial can
be formed without rounding. FLINT then encloses the polynomial's roots in balls as small as we ask.
"""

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
    return np.array([_nearest_float(value) for value in exact.variances()])


class ExactPCA:
    """The covariance matrix of X as rational factors: C = S Zᵀ W Z S, where S² is diagonal.

    Rounding S² to `scale_bits` moves each variance by at most that relative amount, and leaves
    zeros exact. It is far faster, since the entries of C then have no denominators of their own.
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
    ) -> None:
        X = np.asarray(X)
        n, d = X.shape
        w = _rationals(np.ones(n) if weights is None else np.asarray(weights))
        total = sum(w)
        if total <= ddof:
            raise ValueError(f"the total weight, {total}, must exceed ddof={ddof}")
        Z = fmpq_mat(n, d, _rationals(X))
        if center:
            Z -= fmpq_mat(n, 1, [1] * n) * (fmpq_mat(1, n, w) * Z / total)
        rows, columns = Z.tolist(), Z.transpose().tolist()
        self._Z = Z
        self._WZ = _scale_rows(rows, [weight / (total - ddof) for weight in w])
        self._scales_squared = [fmpq(1)] * d
        if standardize:
            weighted = self._WZ.transpose().tolist()
            variances = [
                sum(a * b for a, b in zip(*pair, strict=True))
                for pair in zip(columns, weighted, strict=True)
            ]
            self._scales_squared = [1 / v if v else fmpq(1) for v in variances]
            if scale_bits:
                self._scales_squared = [_rounded(s, scale_bits) for s in self._scales_squared]
        # AB and BA have the same nonzero eigenvalues, so the smaller product will do.
        left = _scale_rows(columns, self._scales_squared)
        self._polynomial = (left * self._WZ if d <= n else self._WZ * left).charpoly()

    def variances(self, bits: int = 128) -> list[arb]:
        """Balls around all d variances, descending, each with about `bits` correct bits."""
        roots = [root for root, count in self._spectrum(bits) for _ in range(count)]
        return roots[: self._Z.ncols()]

    def axis(self, index: int, bits: int = 1024) -> NDArray[np.float64]:
        """The unit axis of a variance that is not 0, with each entry right however small it is."""
        variance, d = self.variances(bits // 2)[index].mid(), self._Z.ncols()
        with ctx.workprec(bits):
            shifted = self._covariance()
            for k in range(d):
                shifted[k, k] -= variance * (1 + arb(2) ** (-bits // 4))
            # One step of inverse iteration, from so close, leaves nothing of the other axes.
            start = arb_mat(d, 1, [arb(k + 2).sqrt().sin() for k in range(d)])
            axis = shifted.solve(start, algorithm="approx")
            axis /= (axis.transpose() * axis)[0, 0].sqrt()
        return np.array([_nearest_float(entry) for entry in axis.entries()])

    def sines(self, axes: ArrayLike, groups: list[range], bits: int = 2048) -> list[arb]:
        """For each row of `axes`, the sine of its angle to the span of a group of exact axes.

        A group that holds one of several equal variances takes in their whole eigenspace.
        """
        spectrum = self._spectrum(bits)
        owner = [i for i, (_, count) in enumerate(spectrum) for _ in range(count)]
        d = self._Z.ncols()
        with ctx.workprec(bits):
            C = self._covariance()
            sines = []
            for axis, group in zip(np.asarray(axes), groups, strict=True):
                v = outside = arb_mat(fmpq_mat(d, 1, _rationals(axis)))
                for i in {owner[j] for j in group}:
                    # Sylvester's formula: the projector on eigenspace i is ∏ (C − μ)/(λᵢ − μ).
                    part = v
                    for j, (mu, _) in enumerate(spectrum):
                        if j != i:
                            part = (C * part - part * mu) / (spectrum[i][0] - mu)
                    outside = outside - part
                ratio = (outside.transpose() * outside)[0, 0] / (v.transpose() * v)[0, 0]
                sines.append(ratio.nonnegative_part().sqrt())
        return sines

    def _covariance(self) -> arb_mat:
        S = arb_mat(self._Z.ncols(), self._Z.ncols())
        for k, square in enumerate(self._scales_squared):
            S[k, k] = arb(square).sqrt()
        return S * arb_mat(self._Z.transpose() * self._WZ) * S

    def _spectrum(self, bits: int) -> list[tuple[arb, int]]:
        """The distinct variances, descending, with their multiplicities."""
        with ctx.workprec(bits):
            found: list[Any] = self._polynomial.complex_roots()
        roots = [(z.real, count) for z, count in found if z != 0]
        roots.sort(key=lambda pair: pair[0].mid(), reverse=True)
        zeros = self._Z.ncols() - sum(count for _, count in roots)
        return [*roots, (arb(0), zeros)] if zeros else roots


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

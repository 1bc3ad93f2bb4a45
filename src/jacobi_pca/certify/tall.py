"""Certificates from the d × d scatter matrix: steps 1 to 5 in order."""

from collections.abc import Iterator

import numpy as np

from ..arrays import Floats
from .blocks import Block, Blocks, Scratch, aligned
from .certificate import Certificate
from .columns import Scaled
from .noise import NOISE
from .projection import split_rows
from .rounding import gamma, nearly_orthogonal, norm, upper
from .scatter import Scatter, scatter_of_scores
from .scores import DEPTHS, plain_errors
from .spectrum import SpectrumBounds


def tall_certificates(Z: Scaled, V: Floats) -> Iterator[Certificate]:
    """Ever sharper and dearer certificates, from a guess V at all d axes."""
    means = np.zeros(len(V))
    for depth in DEPTHS:
        V, defect = nearly_orthogonal(V)
        scatter = _scatter(Z, V * Z.factors[:, None], depth, means)
        # Step 2: with inexact factors, the scores' basis DW lies within ξ of V.
        xi = float(upper(Z.rho * np.sqrt(1 + defect.eta) + gamma(2) * norm(V))) if Z.rho else 0.0
        spectrum = SpectrumBounds(scatter.G, scatter.R, defect.moved(xi), Z.data.rank_limit)
        U, span = spectrum.axes(V, xi, Z.scaled_norms)
        yield Certificate(spectrum.values, (NOISE * Z.lengths @ np.abs(U)) ** 2, span, depth)
        V, means = U, (means + scatter.means) @ spectrum.Q


def _scatter(Z: Scaled, W: Floats, depth: int, means: Floats) -> Scatter:
    data, scratch = Z.data, Scratch()
    W = np.positive(W, out=aligned(W.size).reshape(W.shape))
    # Whole columns' norms give the errors of plain scores in all rows at once.
    errors, none = plain_errors(Z.norms, W), np.zeros(len(W))

    def plain(block: Block) -> tuple[Floats, Floats]:
        A = block.stack(data.read_weighted(block.rows))
        return np.matmul(
            A, W, out=scratch.array("Y", A.shape)
        ), none if block.rows.start else errors

    def split(block: Block) -> tuple[Floats, Floats]:
        Y, e = split_rows(Z, block.rows, W, means, depth)
        return block.stack(Y), e

    blocks = Blocks(data.n_rows, data.n_columns)
    return scatter_of_scores(
        split if depth else plain, blocks, data.stored if data.center else None
    )

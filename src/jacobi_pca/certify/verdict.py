"""Try one proof after another, until the claims are decided."""

from collections.abc import Callable, Iterable

from .claims import Claims
from .findings import UNDECIDED
from .noise import Proof
from .result import AuditResult

TOLERANCE, FLOAT32_TOLERANCE = 1e-6, 1e-3


def tolerance_for(claims: Claims, stated: float | None) -> float:
    if stated is None:
        return FLOAT32_TOLERANCE if claims.single_precision else TOLERANCE
    if not 0 < stated < 1:
        raise ValueError(f"tolerance must lie between 0 and 1; got {stated}")
    return float(stated)


def decide(
    proofs: Iterable[Proof], judge: Callable[[Proof], AuditResult]
) -> tuple[AuditResult, Proof]:
    """The result that leaves the least in doubt, and its proof."""
    best = None
    for proof in proofs:
        result = judge(proof)
        _, n_undecided = doubt = _doubt(result)
        if best is None or doubt <= _doubt(best[0]):
            best = result, proof
        # A failure is not worth the whole spectrum, only to say more of its details.
        if not n_undecided or (result.verdict == "fail" and not proof.certificate.is_whole):
            break
    assert best is not None
    return best


def _doubt(result: AuditResult) -> tuple[bool, int]:
    return result.verdict == "undecided", int((result.all_verdicts == UNDECIDED).sum())

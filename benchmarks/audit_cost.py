"""What an audit costs beside a full fit: `python -m benchmarks.audit_cost`."""

from functools import partial

from benchmarks import inputs
from benchmarks.measure import race, with_peak_memory
from jacobi_pca import PCA, audit

MOST_FITS, MOST_MEMORY, MOST_SECONDS = 8, 0.25, 2.0


def main() -> int:
    X = inputs.gaussian(1_000_000, 64)
    job = partial(audit, X, PCA().fit(X))
    result, memory = with_peak_memory(job)
    # Apart, since a race drops a contender that is far behind.
    seconds = race({"audit": job}, seconds=1)["audit"]
    fit_seconds = race({"fit": lambda: PCA().fit(X)})["fit"]
    fits, share = seconds / fit_seconds, memory / X.nbytes
    print(
        f"1,000,000 x 64: {result.verdict} by {result.scores} scores in {seconds:.3f} s, "
        f"{fits:.1f} fits of {fit_seconds:.3f} s (limit {MOST_FITS}); "
        f"extra memory {share:.1%} of the input (limit {MOST_MEMORY:.0%})"
    )
    met = result.verdict == "pass" and fits <= MOST_FITS and share < MOST_MEMORY

    table = inputs.mnist()
    job = partial(audit, table, PCA(50).fit(table))
    result, seconds = job(), race({"audit": job})["audit"]
    print(
        f"MNIST table, 50 components: {result.verdict} by {result.scores} scores "
        f"in {seconds:.3f} s (limit {MOST_SECONDS:g} s)"
    )
    return 0 if met and result.verdict == "pass" and seconds < MOST_SECONDS else 1


if __name__ == "__main__":
    raise SystemExit(main())

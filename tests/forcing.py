"""Sending small tables down the leading route, which by cost alone only large ones take."""

from jacobi_pca.data import as_table
from jacobi_pca.fit import Options, costs, fit_rows, plan
from jacobi_pca.fit.attempts import Reason

OPERATORS = ["data", "scatter"]  # what the iteration multiplies by


def fit_by(planner, pca, X, sample_weight=None):
    """`pca.fit(X)` by this plan. Returns each attempt that was made, with its outcome."""
    made = []

    def watched(attempt):
        def route(problem, _):
            made.append((attempt, attempt.route(problem, attempt)))
            return made[-1][1]

        return attempt._replace(route=route)

    options = Options.of(pca.get_params()).checked()
    pca._install(
        fit_rows(
            as_table(X), options, sample_weight, planner=lambda job: [*map(watched, planner(job))]
        )
    )
    return made


def fit_leading(pca, X, operator, block=4, sample_weight=None):
    """Iterate for as long as it takes. Blocks of 2 let a table of 40 columns hold the basis."""

    def pacing(size, count):
        return costs.Pace(block, step_cost=costs.PYTHON_STEP, expected_steps=0)

    def planner(job):
        if operator == "data":
            attempts = plan.on_data(job.side, pacing)
        else:
            in_doubt = plan.on_data(job.side, pacing, after=frozenset([Reason.IN_DOUBT]))
            attempts = [plan.on_matrix(job.side, pacing), *in_doubt]
        rough = plan.in_float32(attempts) if job.samples.can_be_rough else []
        return [*rough, *attempts, *plan.whole_plan(job)]

    (_, outcome), *_ = fit_by(planner, pca, X, sample_weight)
    assert getattr(outcome, "reason", None) is not Reason.TOO_SLOW, "there was no room to iterate"
    return pca

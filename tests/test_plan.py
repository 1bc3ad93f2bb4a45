"""The plan: which attempts it lists, how the loop follows it, and how an iteration may fail."""

import numpy as np
import pytest
from forcing import fit_by
from numpy.testing import assert_allclose
from problems import ordinary
from promise import assert_keeps_promise
from structured import timestamps

from jacobi_pca import PCA
from jacobi_pca.data import Conventions, open_samples
from jacobi_pca.fit import refinement, routes, wide_refinement
from jacobi_pca.fit.attempts import IN_DOUBT, TOO_ROUGH, TOO_SLOW, Attempt, Job, Reason
from jacobi_pca.fit.costs import Pace
from jacobi_pca.fit.iteration import PLAIN, Iteration, run_stage
from jacobi_pca.fit.plan import in_float32, plan_for, whole_plan
from jacobi_pca.fit.sides import ColumnSide, RowSide
from jacobi_pca.fit.solver import pose


def names(attempts):
    return [each.route.__name__ + " in float32" * each.is_rough for each in attempts]


def planned(n, d, k, dtype=np.float64):
    """The table has no memory behind it, and NaN in it: a plan must not read the data."""
    samples = open_samples(np.broadcast_to(dtype(np.nan), (n, d)), None, Conventions())
    return plan_for(Job(samples, k, None, ColumnSide if n >= d else RowSide, d))


def made(pca, X):
    return names(attempt for attempt, _ in fit_by(plan_for, pca, X))


def test_all_components_need_no_iteration():
    assert names(planned(10**6, 500, 500)) == ["jacobi_on_columns"]
    assert names(planned(50, 900, 50)) == ["jacobi_on_rows", "turn_rows", "jacobi_on_columns"]


def test_float32_is_tried_first_and_never_last():
    attempts = planned(20_000, 2_000, 10, np.float32)
    is_rough = [each.is_rough for each in attempts]
    assert is_rough == sorted(is_rough, reverse=True)
    assert (is_rough[0], names(attempts)[-1]) == (True, "jacobi_on_columns")


@pytest.mark.parametrize("shape", [(10**5, 30_000), (30_000, 10**5)])
def test_no_matrix_past_the_limit_is_formed(shape):
    attempts = planned(*shape, 10, np.float32)
    assert {each.route for each in attempts} == {routes.lanczos_on_data}
    assert not any(each.needs_matrix for each in attempts)


def test_well_conditioned_float32_stays_in_float32_lanes():
    (attempt,) = made(PCA(5), ordinary(2000, 400).astype(np.float32))
    assert attempt.endswith("in float32")


def test_a_huge_column_sends_a_wide_table_to_doubled_precision(rng):
    X = np.column_stack([rng.random(18) * 1e16, ordinary(18, 45)])
    assert made(PCA(), X) == ["jacobi_on_rows", "turn_rows"]


def test_rows_of_no_weight_do_not_make_a_tall_table_wide():
    """The Gram matrix of all these rows would fill 80 GB."""
    X, weights = np.tile(ordinary(5, 10), (20_000, 1)), np.arange(100_000) < 5
    job, _ = pose(open_samples(X, weights, Conventions()), 5)
    assert job.side is ColumnSide
    assert_keeps_promise(PCA().fit(X, sample_weight=weights), X[:5])


def stopping(stop, **fields):
    return Attempt(lambda problem, attempt: stop, ColumnSide, False, **fields)


def test_an_attempt_is_made_only_after_its_own_reasons():
    X, pca = ordinary(30, 4).astype(np.float32), PCA()
    after_doubt = frozenset([Reason.IN_DOUBT])
    plan = [
        *in_float32([stopping(TOO_SLOW), stopping(TOO_ROUGH), stopping(IN_DOUBT)]),
        stopping(TOO_SLOW, after=after_doubt),
        stopping(IN_DOUBT),
        stopping(TOO_SLOW, after=after_doubt),
        Attempt(routes.jacobi_on_columns, ColumnSide, True),
        stopping(IN_DOUBT),
    ]
    attempts = [attempt for attempt, _ in fit_by(lambda job: plan, pca, X)]
    assert attempts == [plan[index] for index in (0, 1, 4, 5, 6)]
    assert_allclose(pca.model_.variances, PCA().fit(X.astype(float)).model_.variances, rtol=1e-12)


def test_a_rough_result_that_is_wrong_is_not_accepted():
    def wrong(problem, attempt):
        spectrum = routes.jacobi_on_rough_matrix(problem, attempt)
        return spectrum._replace(values=spectrum.values * 1.001)

    X, pca = ordinary(300, 20).astype(np.float32), PCA(2)
    first = Attempt(wrong, ColumnSide, True, is_rough=True)
    assert len(fit_by(lambda job: [first, *whole_plan(job)], pca, X)) == 2
    assert_keeps_promise(pca, X)


def stage_on_a_growing_matrix(budget):
    """Its eigenvalues grow with every product, so there is nothing to converge to."""
    values = np.linspace(2, 1, 60)

    def multiply(rows):
        values[:] *= 1.05
        return rows * values

    iteration = Iteration(Pace(2, 1e12, 0, budget), PLAIN, np.random.default_rng(0))
    return run_stage(iteration, multiply, np.empty((0, 60)), 2, 0.0)


def test_an_iteration_past_its_budget_says_so():
    assert stage_on_a_growing_matrix(budget=3) == TOO_SLOW


def test_an_iteration_that_cannot_converge_is_an_error():
    with pytest.raises(np.linalg.LinAlgError, match="leading components did not converge"):
        stage_on_a_growing_matrix(budget=np.inf)


@pytest.mark.parametrize(
    ("module", "limit", "shape"),
    [(refinement, "_MAX_LOOKS", (80, 8)), (wide_refinement, "_MAX_TURNS", (12, 30))],
)
def test_variances_that_do_not_settle_are_an_error(rng, monkeypatch, module, limit, shape):
    monkeypatch.setattr(module, limit, 0)
    with pytest.raises(np.linalg.LinAlgError, match="did not settle"):
        PCA().fit(timestamps(rng, *shape))

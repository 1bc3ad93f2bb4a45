"""Options and fixtures shared by the tests."""

import numpy as np
import pytest
import scipy.linalg  # noqa: F401  (loads its BLAS, so that the limit below reaches it)
from threadpoolctl import threadpool_limits

pytest.register_assert_rewrite("promise")


def pytest_addoption(parser):
    parser.addoption(
        "--problems",
        type=int,
        default=3,
        help="how many seeded problems each test of the accuracy promise draws",
    )


def pytest_generate_tests(metafunc):
    if "problem_seed" in metafunc.fixturenames:
        metafunc.parametrize("problem_seed", range(metafunc.config.getoption("problems")))


@pytest.fixture(autouse=True, scope="session")
def serial_blas():
    """On a busy machine the BLAS's spinning threads make the oracles a hundred times slower."""
    with threadpool_limits(1, "blas"):
        yield


@pytest.fixture
def rng():
    return np.random.default_rng(0)

import pytest

from jacobi_pca import native
from jacobi_pca.native.variants import Kernels


@pytest.fixture(autouse=True, params=native.available_variants())
def variant(request, monkeypatch):
    """Every test in this folder runs on every CPU variant that the machine can run."""
    monkeypatch.setattr(native.kernels, "__dict__", vars(Kernels(request.param)))
    return request.param

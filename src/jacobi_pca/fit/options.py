"""What a user asks of a fit. The estimator's docstring explains each option."""

from collections.abc import Mapping
from numbers import Integral, Real
from typing import Any, NamedTuple

import numpy as np

from ..data import Conventions

_FLAGS = (bool, np.bool_)


class Options(NamedTuple):
    n_components: Any = None
    standardize: bool = False
    center: bool = True
    whiten: bool = False
    ddof: int = 1
    sign: str = "loadings"
    random_state: Any = None
    # An estimator's own parameters, as a file holds them. It may have others, or lack some above.
    given: Mapping[str, Any] | None = None

    @classmethod
    def of(cls, parameters: Mapping[str, Any]) -> "Options":
        known = {name: parameters[name] for name in cls._fields[:-1] if name in parameters}
        return cls(**known, given=parameters)

    def parameters(self) -> dict[str, Any]:
        return dict(
            zip(self._fields[:-1], self, strict=False) if self.given is None else self.given
        )

    @property
    def conventions(self) -> Conventions:
        return Conventions(bool(self.center), bool(self.standardize), int(self.ddof))

    def checked(self) -> "Options":
        if self.n_components is not None and not _is_valid(self.n_components):
            raise ValueError(
                "n_components must be an integer of 0 or more, a fraction between 0 and 1, 'mle', "
                f"'parallel' or None, not {self.n_components!r}."
            )
        flags = ("center", self.center), ("standardize", self.standardize), ("whiten", self.whiten)
        for name, value in flags:
            if not isinstance(value, _FLAGS):
                raise ValueError(f"{name} must be True or False, not {value!r}.")
        if not isinstance(self.ddof, (int, np.integer)) or self.ddof < 0:
            raise ValueError(f"ddof must be an integer of 0 or more, not {self.ddof!r}.")
        if self.sign not in ("loadings", "scores"):
            raise ValueError(f"sign must be 'loadings' or 'scores', not {self.sign!r}.")
        return self


def _is_valid(n_components: Any) -> bool:
    if isinstance(n_components, str):
        return n_components in ("mle", "parallel")
    if isinstance(n_components, Integral):
        return int(n_components) >= 0 and not isinstance(n_components, bool)
    return isinstance(n_components, Real) and 0 < float(n_components) < 1

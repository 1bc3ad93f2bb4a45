"""An estimator's fitted state: one `Fit` record, and the attributes that show it."""

from typing import Any

from sklearn.base import BaseEstimator
from sklearn.exceptions import NotFittedError

from ..fit import Fit, solved
from ..model import Model
from ..native import limit_threads, lock_of
from . import pickles
from .attributes import FITTED, RESULTS, attributes_of, for_projection, results_of, with_edits


class FitHolder(BaseEstimator):
    n_threads: int | None
    _record: Fit  # `_current_fit` adds the edits to the attributes
    model_: Model  # made afresh by `__getattr__`

    def _current_model(self) -> Model:
        """With any edit to `components_`, `mean_` or `scale_`."""
        state = self._solved_state()
        return with_edits(state["_record"].model, state["_record"].dtype, state)

    def _projector(self) -> Model:
        """The same, only to project or reconstruct with."""
        state = self._solved_state()
        return for_projection(state["_record"].model, state["_record"].dtype, state)

    def _current_fit(self) -> Fit:
        """The record as the attributes now have it. `fit.as_fit` asks for this."""
        state = self._solved_state()
        fit = state["_record"]
        return fit._replace(model=with_edits(fit.model, fit.dtype, state), names=self._names())

    def _names(self) -> list[str] | None:
        names = vars(self).get("feature_names_in_")
        return None if names is None else list(names)

    def _install(self, fit: Fit) -> None:
        """Replace the whole fitted state in one step, once nothing more can fail."""
        state = vars(self).copy()
        for name in FITTED.intersection(state):
            del state[name]
        state.update(attributes_of(fit), _record=fit)
        self.__dict__ = state

    def _solved_state(self) -> dict[str, Any]:
        """The attributes, all of one moment: a batch from another thread replaces the dict."""
        if (fit := (state := self.__dict__).get("_record")) is None:
            raise NotFittedError(
                f"This {type(self).__name__} instance is not fitted yet. Call 'fit' with "
                "appropriate arguments before using this estimator."
            )
        if fit.model is not None:
            return state
        with lock_of(self), limit_threads(self.n_threads):
            state = self.__dict__
            try:
                fit = solved(state["_record"])
            except ValueError as error:
                raise NotFittedError(f"The batches so far give no result. {error}") from None
            for name, value in results_of(fit.result, fit.dtype).items():
                state.setdefault(name, value)
            state["_record"] = fit
            return state

    def __getattr__(self, name: str) -> Any:
        if name == "model_":
            return self._current_model()
        if name in RESULTS and name in (state := self._solved_state()):
            return state[name]
        raise AttributeError(f"{type(self).__name__!r} object has no attribute {name!r}")

    def __getstate__(self) -> dict[str, Any]:
        with lock_of(self):
            fit = vars(self).get("_record")
            if fit and fit.stream:  # as the copy's will be, so that the two go on alike
                self._record = fit._replace(stream=fit.stream.reduced())
            return pickles.packed(dict(super().__getstate__()))

    def __setstate__(self, state: dict[str, Any]) -> None:
        super().__setstate__(pickles.unpacked(state))

    def __sklearn_is_fitted__(self) -> bool:
        return "_record" in vars(self)

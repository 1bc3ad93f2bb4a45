"""The ways to come by a `Fit`: from all the rows at once, or a batch at a time.

`rows` is what `data.as_table` returns, or a Dask collection. The options have been `checked`.
"""

from numbers import Integral
from typing import Any

import numpy as np

from ..arrays import is_lazy, result_dtype
from ..data import as_table, open_samples, without_lazy_rows
from ..model import Model
from .assembly import find_model
from .attempts import Planner
from .options import Options
from .plan import plan_for
from .record import Fit
from .signs import orient_by_scores, score_peaks
from .summary import Summary


def fit_rows(
    rows: Any,
    options: Options,
    sample_weight: Any = None,
    names: list[str] | None = None,
    planner: Planner = plan_for,
) -> Fit:
    if is_lazy(rows):
        return _fit_collection(rows, options, sample_weight, names)
    samples = open_samples(rows, sample_weight, options.conventions)
    model = find_model(samples, options, planner)
    if options.sign == "scores":
        model = orient_by_scores(model, score_peaks(model, rows, samples.weights.roots))
    return Fit(model, names, samples.counts.without_roots(), None, options, result_dtype(rows))


def fit_model(X: Any, n_components: Any = None, **options: Any) -> Model:
    """The PCA of an array, with nothing around it."""
    return fit_rows(as_table(X), Options(n_components, **options).checked()).result


def add_rows(
    earlier: Fit | None,
    rows: Any,
    options: Options,
    sample_weight: Any = None,
    names: list[str] | None = None,
) -> Fit:
    """A stream of the earlier rows and these. It has no model until it is `solved`."""
    center = bool(options.center)
    so_far = _stream_of(earlier, center) if earlier else None
    table = as_table(without_lazy_rows(rows)) if is_lazy(rows) else rows
    if isinstance(options.n_components, Integral) and options.n_components > table.shape[1]:
        raise ValueError(
            f"n_components={options.n_components} is more than the {table.shape[1]} features of X."
        )
    if is_lazy(rows):
        from .distributed import summarize  # imports Dask, which other inputs should not pay for

        stream = summarize(rows, sample_weight, center)
    else:
        stream = Summary.of(rows, sample_weight, center)
    dtype = result_dtype(table)
    if earlier and so_far:
        stream, dtype = so_far.merge(stream), np.promote_types(dtype, earlier.dtype)
    return Fit(None, names, stream.counts, stream, options, dtype)


def solved(fit: Fit) -> Fit:
    """The same record with a model, which a stream lacks until it is first wanted."""
    if fit.model is not None or fit.stream is None:
        return fit
    conventions = fit.options.conventions._replace(center=fit.stream.center)
    return fit._replace(model=find_model(fit.stream.as_samples(conventions), fit.options))


def _fit_collection(X: Any, options: Options, sample_weight: Any, names: list[str] | None) -> Fit:
    from .distributed import all_score_peaks

    fit = solved(add_rows(None, X, options, sample_weight, names))
    if options.sign == "scores":
        peaks = all_score_peaks(fit.result, X, sample_weight)
        return fit._replace(model=orient_by_scores(fit.result, peaks))
    return fit


def _stream_of(fit: Fit, center: bool) -> Summary:
    if (fit.stream or fit.result).center != center:
        raise ValueError("center was changed after the earlier rows were fitted. Start again.")
    if fit.stream:
        return fit.stream
    if fit.result.residual_dof > 0:
        raise ValueError(
            "partial_fit cannot continue this fit, which kept only its leading components. "
            "Give every batch to partial_fit, or fit with n_components=None first."
        )
    return Summary.of_model(fit.result, fit.counts)

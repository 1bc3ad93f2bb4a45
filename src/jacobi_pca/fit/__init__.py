"""From rows to a `Fit`, the one record behind the estimator, the commands, files and plots."""

from .adoption import as_fit
from .fitting import add_rows, fit_model, fit_rows, solved
from .options import Options
from .record import Fit

__all__ = ["Fit", "Options", "add_rows", "as_fit", "fit_model", "fit_rows", "solved"]

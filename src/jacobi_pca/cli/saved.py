"""A model file, as the commands open it and match it to a table."""

from pathlib import Path

from ..fit import Fit, model_file
from ..model import Model
from ..tables.remarks import Remark
from ..tables.table import Table


def load(path: Path) -> Fit:
    fit = model_file.load(path)
    if fit.model is None:
        raise ValueError(f"{path} holds a stream that has too few rows to give a model.")
    return fit


def model_for(table: Table, fit: Fit) -> Model:
    """The table was opened with the fit's names, if it has any. If not, the widths must agree."""
    if fit.names is None:
        if len(table.features) != fit.n_features:
            raise ValueError(
                f"The model has {fit.n_features} unnamed features, but {table.name} has "
                f"{len(table.features)}. Leave columns out with --drop or --label."
            )
        note = "The model has no column names, so they are matched by position."
        table.notes.append(Remark(note))
    return fit.result

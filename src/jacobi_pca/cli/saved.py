"""The model file, as the commands write it and match it to a table."""

from dataclasses import dataclass, replace
from pathlib import Path

from .. import storage
from ..model import Model
from .analysis import Analysis
from .table import Table


@dataclass
class Saved:
    model: Model
    features: list[str] | None
    whiten: bool = False

    @classmethod
    def load(cls, path: Path) -> "Saved":
        saved = storage.load(path)
        if saved.model is None:
            raise ValueError(f"{path} holds a stream that has too few rows to give a model.")
        return cls(saved.model, saved.feature_names, saved.parameters.get("whiten", False))

    def local_model(self, table: Table) -> Model:
        """The model for the table's blocks, which are measured from its origin."""
        if self.features is None:
            d = len(self.model.mean)
            if len(table.features) != d:
                raise ValueError(
                    f"The model has {d} unnamed features, but {table.name} has "
                    f"{len(table.features)}. Leave columns out with --drop or --label."
                )
            table.notes.append("The model has no column names, so they are matched by position.")
        return replace(self.model, mean=self.model.mean - table.origin)


def save_model(result: Analysis, path: Path) -> None:
    """Write what `PCA.load` reads."""
    model, features = result.model, result.table.features
    parameters = {"n_components": result.request, "standardize": model.standardize}
    storage.save(path, storage.Saved(parameters, features, "float64", result.counts, model))

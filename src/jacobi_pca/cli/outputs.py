"""The files that the commands write: whole or not at all, and never over an input."""

import sys
from collections.abc import Iterator, Sequence
from contextlib import ExitStack
from pathlib import Path
from typing import BinaryIO

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.csv

from ..arrays import Floats
from ..files import atomic_write
from ..fit import Fit, model_file
from ..model import Model
from ..tables.table import RowBlock, Table
from .analysis import Analysis
from .flags import with_advice
from .progress import with_progress
from .saved import model_for

RESULT_FILES = ("report.html", "scores.csv", "loadings.csv", "model.npz")


def result_paths(folder: Path, source: Path | None) -> list[Path]:
    if folder.exists() and not folder.is_dir():
        raise ValueError(f"--out must name a folder, and {folder} is a file.")
    paths = [folder / name for name in RESULT_FILES]
    refuse_overwriting(paths, [source])
    return paths


def refuse_overwriting(outputs: list[Path], inputs: list[Path | None]) -> None:
    for path in filter(Path.exists, outputs):
        if not path.is_file():
            raise ValueError(f"{path} is not a regular file. Choose another --out.")
        if any(source and source.exists() and source.samefile(path) for source in inputs):
            raise ValueError(f"{path} is an input, and would be overwritten. Choose another --out.")


def write_results(result: Analysis, paths: list[Path]) -> None:
    """All four files are finished before any of them replaces an earlier one."""
    from ..reporting import page
    from ..reporting.sample import Sample

    table, fit, model = result.table, result.fit, result.fit.result
    sample = Sample(table, result.rows.n_complete, takes_all=fit.stream is None)
    paths[0].parent.mkdir(parents=True, exist_ok=True)
    with ExitStack() as stack:
        html, scores, loadings, archive = (stack.enter_context(atomic_write(p)) for p in paths)
        with scores.open("wb") as file:
            _write_scores(file, table, sample.taken_from(with_progress(table, "Scoring")), model)
        with loadings.open("wb") as file:
            _write_csv(file, ["feature"], [pa.array(table.features)], model.components.T, True)
        model_file.save(archive, fit._replace(stream=None))  # the same, however long the table
        text = page.render(fit, sample.taken(), table.name, result.notes, result.warnings)
        html.write_text(text, "utf-8", "replace")


def transform(table: Table, fit: Fit, out: Path | None) -> list[str]:
    """Write the scores, and return what there is to say about them."""
    model = model_for(table, fit)
    with ExitStack() as stack:
        file: BinaryIO = sys.stdout.buffer
        if out:
            file = stack.enter_context(stack.enter_context(atomic_write(out)).open("wb"))
        blocks = table.blocks() if file.isatty() else with_progress(table, "Scoring")
        n_empty = _write_scores(file, table, blocks, model, bool(fit.options.whiten))
    gaps = [f"Rows with missing values, and so no scores: {n_empty:,}."] if n_empty else []
    return [*map(with_advice, table.notes), *gaps]


def _write_scores(
    file: BinaryIO, table: Table, blocks: Iterator[RowBlock], model: Model, whiten: bool = False
) -> int:
    """A row for every row of the table. Returns how many have a missing value, and no scores."""
    n_empty = 0
    for i, block in enumerate(blocks):
        complete = ~block.gaps.any(axis=1)
        scores = np.full((len(block.X), len(model.components)), np.nan)
        if complete.any():
            scores[complete] = model.project(block.X[complete], whiten)
        n_empty += len(block.X) - int(complete.sum())
        _write_csv(file, table.carried, block.carried, scores, with_header=i == 0)
    return n_empty


def _write_csv(
    file: BinaryIO, names: Sequence[str], text: list[pa.Array], by_axis: Floats, with_header: bool
) -> None:
    """Columns of text, then PC1, PC2, … in the fewest digits that read back as the same double."""
    headings = pa.array([*names, *(f"PC{i + 1}" for i in range(by_axis.shape[1]))])
    columns = [*map(_inert, text), *(pa.array(x, from_pandas=True) for x in by_axis.T)]
    if len(columns) == 1 and columns[0].null_count:  # Readers skip a line with nothing on it.
        columns = [columns[0].cast(pa.string()).fill_null("")]
    options = pyarrow.csv.WriteOptions(include_header=with_header)
    pyarrow.csv.write_csv(pa.table(columns, _inert(headings).to_pylist()), file, options)


def _inert(cells: pa.Array) -> pa.Array:
    """Text that a spreadsheet will not run as a formula, and a terminal will not obey."""
    cells = pc.replace_substring_regex(cells, r"[\x00-\x08\x0b-\x1f\x7f-\x9f]", "\ufffd")
    cells = pc.replace_substring_regex(cells, r"^(\s*[-+=@])", r"'\1")
    return pc.replace_substring_regex(cells, r"^'(\s*[-+][0-9.]*([0-9][eE][-+]?[0-9]+)?)$", r"\1")

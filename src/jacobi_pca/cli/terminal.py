"""What the commands print. Users' text goes through `printable`, never through Rich's markup."""

import sys
from pathlib import Path

import numpy as np
from rich import box
from rich.console import Console
from rich.table import Table as Grid
from rich.text import Text

from ..model import Model
from ..reporting.summary import one_line
from .analysis import Analysis
from .text import printable

MOST_COMPONENTS = 10
MOST_AXES = 4
MOST_FEATURES = 15


def show(result: Analysis, written: list[Path]) -> None:
    console = Console(highlight=False, markup=False, emoji=False)
    table, model = result.table, result.fit.result
    console.print(Text(printable(f"{table.name}: {one_line(model)}"), "bold"), soft_wrap=True)
    for note in result.notes:
        console.print(printable(note), soft_wrap=True)
    console.print("", _variances(model), "", _loadings(model, table.features))
    for warning in result.warnings:
        console.print(Text(f"\n{printable(warning)}", "yellow"), soft_wrap=True)
    if written:
        console.print(f"\nWrote {printable(', '.join(map(str, written)))}", soft_wrap=True)


def warn(notes: list[str]) -> None:
    """Print beside standard output, which holds the result alone."""
    for note in notes:
        print(printable(note), file=sys.stderr)


def _variances(model: Model) -> Grid:
    k, cumulative = len(model.ratios), np.cumsum(model.ratios)
    shown = list(range(k if k <= MOST_COMPONENTS + 3 else MOST_COMPONENTS))
    grid = _grid("Component", "Variance", "Share", "Cumulative")
    grid.add_column()
    for i in shown:
        bar = Text("#" * round(30 * model.ratios[i]), "cyan")
        share = f"{model.ratios[i]:.4f}"
        grid.add_row(f"PC{i + 1}", f"{model.variances[i]:.6g}", share, f"{cumulative[i]:.4f}", bar)
    if len(shown) < k:
        rest = f"{model.ratios[len(shown) :].sum():.4f}"
        grid.add_row(f"{k - len(shown):,} more", "", rest, f"{cumulative[-1]:.4f}")
    return grid


def _loadings(model: Model, names: list[str]) -> Grid:
    axes = model.components[:MOST_AXES]
    grid = _grid("Loadings", *(f"PC{i + 1}" for i in range(len(axes))))
    heaviest = np.abs(axes).argmax(axis=1)
    for j in model.heaviest_features(MOST_AXES, MOST_FEATURES):
        cells = [
            Text(f"{x:z.3f}", "bold" * bool(j == top))
            for x, top in zip(axes[:, j], heaviest, strict=True)
        ]
        grid.add_row(Text(printable(names[j])), *cells)
    if len(names) > MOST_FEATURES:
        grid.caption = f"The {MOST_FEATURES} heaviest of {len(names):,} features."
    return grid


def _grid(first: str, *headings: str) -> Grid:
    grid = Grid(box=box.SIMPLE_HEAD, show_edge=False, pad_edge=False, caption_justify="left")
    grid.add_column(first, overflow="fold")
    for heading in headings:
        grid.add_column(heading, justify="right", no_wrap=True)
    return grid

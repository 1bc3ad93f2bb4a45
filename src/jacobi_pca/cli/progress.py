"""A bar on the terminal while a long file is read."""

import sys
from collections.abc import Iterator

from ..tables.table import RowBlock, Table


def with_progress(table: Table, activity: str) -> Iterator[RowBlock]:
    """The table's blocks, with a bar on a terminal if there is more than one."""
    blocks = table.blocks()
    for first in blocks:
        yield first
        if first.progress < 1 and sys.stderr.isatty():
            from rich.console import Console
            from rich.progress import Progress

            console = Console(stderr=True)
            with Progress(console=console, transient=True, redirect_stdout=False) as bar:
                task = bar.add_task(activity, total=1)
                for block in blocks:
                    bar.update(task, completed=block.progress)
                    yield block

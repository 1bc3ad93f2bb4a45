"""The commands and their flags. Each imports what it needs when it runs, so --help is quick."""

import sys
from enum import StrEnum
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer
from typer import Argument, Option

from ..tables.reading import Reading
from .flags import checked

if TYPE_CHECKING:
    from ..tables.table import Table

app = typer.Typer(
    help="Principal component analysis of a table.",
    epilog="To begin: jacobi-pca fit --example wine --standardize",
    no_args_is_help=True,
    add_completion=False,
    rich_markup_mode=None,
    pretty_exceptions_enable=False,
    context_settings={"help_option_names": ["-h", "--help"], "max_content_width": 100},
)

EXIT_CODES = {"pass": 0, "fail": 1, "undecided": 3}  # 2 is for bad input.


class BuiltIn(StrEnum):
    wine = "wine"
    iris = "iris"
    mnist = "mnist"


class AxesIn(StrEnum):
    rows = "rows"
    columns = "columns"


def _flag(metavar: str, help: str) -> typer.models.OptionInfo:
    return Option(metavar=metavar, help=help, show_default=False)


_TABLE = "Delimited text (also .gz), .xlsx, .parquet or .npy."
File = Annotated[Path | None, Argument(metavar="FILE", help=_TABLE, show_default=False)]
ExampleName = Annotated[BuiltIn | None, Option(help="Use a built-in table in place of FILE.")]
Json = Annotated[bool, Option("--json", help="Print one JSON object.")]
Label = Annotated[str | None, _flag("COLUMN", "The column with each row's class: not a feature.")]
Drop = Annotated[list[str] | None, _flag("COLUMN", "Leave this column out. May be repeated.")]
Header = Annotated[
    bool | None, Option("--header/--no-header", help="Whether the first row names the columns.")
]
HeaderRow = Annotated[int | None, _flag("N", "The row with the column names, counted from 1.")]
LastRow = Annotated[int | None, _flag("N", "The last row to read, above any totals or notes.")]
Delimiter = Annotated[str | None, _flag("CHAR", "What separates cells: a character, tab or space.")]
Decimal = Annotated[str | None, _flag("MARK", "The decimal mark: . or ,")]
Encoding = Annotated[str, Option(metavar="NAME", help="The encoding of a text file.")]
SheetName = Annotated[str | None, _flag("NAME", "The sheet of a workbook.")]


@app.command()
def fit(
    file: File = None,
    example: ExampleName = None,
    n_components: Annotated[
        str | None,
        Option(
            "-k",
            "--components",
            metavar="K",
            help="How many components to keep: a number, a share of the variance such as 0.9, "
            "mle or parallel. [default: all]",
        ),
    ] = None,
    standardize: Annotated[
        bool, Option("--standardize", help="Give every column variance 1: for mixed units.")
    ] = False,
    out: Annotated[
        Path | None, _flag("DIR", "Write report.html, scores.csv, loadings.csv and model.npz.")
    ] = None,
    as_json: Json = False,
    label: Label = None,
    drop: Drop = None,
    header: Header = None,
    header_row: HeaderRow = None,
    last_row: LastRow = None,
    delimiter: Delimiter = None,
    decimal: Decimal = None,
    encoding: Encoding = "utf-8",
    sheet: SheetName = None,
) -> None:
    """Fit a PCA, and print its variances and leading loadings."""
    from . import analysis, outputs, terminal

    k = analysis.parse_k(n_components)
    paths = outputs.result_paths(out, file) if out else []
    reading = Reading(
        label, drop, header, header_row, last_row, delimiter, decimal, encoding, sheet
    )
    result = analysis.analyse(_open(file, example, reading), k, standardize)
    if paths:
        outputs.write_results(result, paths)
    if as_json:
        print(result.to_json())
    else:
        terminal.show(result, paths)


@app.command()
def transform(
    model: Annotated[Path, Argument(metavar="MODEL", help="A model.npz from fit or PCA.save.")],
    file: File = None,
    example: ExampleName = None,
    out: Annotated[Path | None, _flag("FILE", "Write here, not to standard output.")] = None,
    label: Label = None,
    drop: Drop = None,
    header: Header = None,
    header_row: HeaderRow = None,
    last_row: LastRow = None,
    delimiter: Delimiter = None,
    decimal: Decimal = None,
    encoding: Encoding = "utf-8",
    sheet: SheetName = None,
) -> None:
    """Write the scores of a table's rows as CSV. Columns are matched by name."""
    from . import outputs, saved, terminal

    if out:
        outputs.refuse_overwriting([out], [model, file])
    fit = saved.load(model)
    reading = Reading(
        label, drop, header, header_row, last_row, delimiter, decimal, encoding, sheet
    )
    table = _open(file, example, reading, fit.names)
    terminal.warn(outputs.transform(table, fit, out))


@app.command()
def audit(
    file: File = None,
    example: ExampleName = None,
    model: Annotated[Path | None, _flag("FILE", "A model.npz from fit or PCA.save.")] = None,
    loadings: Annotated[Path | None, _flag("FILE", "Or another tool's axes, as a table.")] = None,
    variances: Annotated[Path | None, _flag("FILE", "With their variances.")] = None,
    scores: Annotated[Path | None, _flag("FILE", "The rows' scores, to judge them too.")] = None,
    digits: Annotated[int | None, _flag("N", "The decimals that the figures have.")] = None,
    axes_in: Annotated[AxesIn | None, Option(help="How square, unnamed loadings lie.")] = None,
    standardize: Annotated[
        bool | None, Option("--standardize/--no-standardize", help="Columns had variance 1.")
    ] = None,
    center: Annotated[bool | None, Option("--center/--no-center", help="Had mean 0.")] = None,
    ddof: Annotated[int | None, _flag("N", "Variances were divided by n - N.")] = None,
    tolerance: Annotated[float | None, _flag("X", "The largest acceptable error.")] = None,
    as_json: Json = False,
    label: Label = None,
    drop: Drop = None,
    header: Header = None,
    header_row: HeaderRow = None,
    last_row: LastRow = None,
    delimiter: Delimiter = None,
    decimal: Decimal = None,
    encoding: Encoding = "utf-8",
    sheet: SheetName = None,
) -> None:
    """Prove how far a PCA of a table is from the exact one.

    Unless flags or the model say otherwise, that PCA is centred, not standardized, and divides by
    n - 1; the tolerance is 1e-6, or 1e-3 for float32 files.

    Exit code: 0 pass, 1 fail, 2 bad input, 3 undecided.
    """
    from . import claims, saved, terminal

    reading = Reading(
        label, drop, header, header_row, last_row, delimiter, decimal, encoding, sheet
    )
    if model and not (loadings or variances):
        fit = saved.load(model)
        table = _open(file, example, reading, fit.names)
        saved.model_for(table, fit)
        claim = claims.of_model(fit)
    elif loadings and variances and not model:
        exported = claims.Exported(loadings, variances, checked(reading).encoding)
        named = exported.features_among(_open(file, example, reading).features)
        table = _open(file, example, reading, named)
        claim = exported.claim(table, axes_in)
    else:
        raise ValueError("Give either --model, or both --loadings and --variances.")
    if scores:
        claim["scores"] = claims.read_scores(scores, reading.encoding, claim)
    stated = {"center": center, "standardize": standardize, "ddof": ddof, "digits": digits}
    result, notes = claims.audit_table(table, claim, stated | {"tolerance": tolerance})
    terminal.warn(notes)
    print(result.to_json() if as_json else result)
    sys.exit(EXIT_CODES[result.verdict])


@app.command()
def validate(
    pictures: Annotated[Path | None, _flag("DIR", "A new or empty folder for pictures.")] = None,
    as_json: Json = False,
) -> None:
    """Check this install against published and exact results.

    Exit code: 0 if every check passes, 1 if one fails, 2 if the checks cannot run.
    """
    from jacobi_pca import validation

    sys.exit(0 if validation.validate(pictures, as_json=as_json) else 1)


def _open(
    file: Path | None, example: BuiltIn | None, reading: Reading, wanted: list[str] | None = None
) -> "Table":
    from ..tables.table import Table

    reading = checked(reading)
    if file and not example:
        return Table.open(file, reading, wanted or ())
    if example and not file:
        return Table.example(example.value, reading, wanted or ())
    raise ValueError("Give either a FILE or an --example.")

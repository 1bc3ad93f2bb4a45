"""Every ordinary spelling of a table gives the same numbers, or an error that names the cause."""

import csv
import datetime
import gzip
import io
import re
from fractions import Fraction

import numpy as np
import openpyxl
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from numpy.testing import assert_array_equal

from jacobi_pca.cli.flags import checked, with_advice
from jacobi_pca.tables import sources
from jacobi_pca.tables.long_integers import stacked
from jacobi_pca.tables.reading import Reading
from jacobi_pca.tables.remarks import TableError
from jacobi_pca.tables.table import Table

NAMES = ["height", "weight", "age"]
X = np.array(
    [[1.72, 65.5, 31], [1.8, 80, 45], [-1.655, 55.25, 28], [1.6, 70, 52], [1.9, 1200.5, 19]]
)
HEADER = "name,height,weight,age\n"
BODY = "Zoë,1.72,65.5,31\nBo,1.8,80,45\nCy,-1.655,55.25,28\nDi,1.6,70,52\nEd,1.9,1200.5,19\n"
CSV = HEADER + BODY
EUROPEAN = CSV.replace(",", ";").replace(".", ",")
FRAME = pd.DataFrame(X, columns=NAMES)


def load(path, **flags):
    """As the command line does, which adds to an error the flags that would settle it."""
    try:
        table = Table.open(path, checked(Reading(**flags)))
        return table, stacked([block.X for block in table.blocks()])
    except TableError as error:
        raise ValueError(with_advice(error.remark)) from error


@pytest.fixture
def read(tmp_path):
    def read(content, name="t.csv", **flags):
        path = tmp_path / name
        path.write_bytes(content.encode() if isinstance(content, str) else content)
        return load(path, **flags)

    return read


@pytest.fixture
def small_batches(monkeypatch):
    monkeypatch.setattr(sources, "BATCH_CHARACTERS", 50)
    monkeypatch.setattr(sources, "BATCH_CELLS", 8)
    monkeypatch.setattr(sources, "MIN_BATCH_ROWS", 1)


def savetxt(**options):
    np.savetxt(text := io.StringIO(), X, **options)
    return text.getvalue()


SPELLINGS = {
    "plain": CSV,
    "byte-order mark": "\ufeff" + FRAME.to_csv(index=False),
    "windows": CSV.replace("\n", "\r\n"),
    "old mac": CSV.replace("\n", "\r"),
    "doubled line ends": CSV.replace("\n", "\r\r\n"),
    "no last line end": CSV.rstrip(),
    "tabs": CSV.replace(",", "\t"),
    "tabs, names with numbers": CSV.replace(",", "\t").replace("Bo", "Bo 1234567890123456789"),
    "semicolons": CSV.replace(",", ";"),
    "bars": CSV.replace(",", "|"),
    "spaces": CSV.replace(",", " "),
    "aligned": FRAME.to_string(index=False),
    "aligned with an index": FRAME.to_string(),
    "space after comma": CSV.replace(",", ", "),
    "decimal commas": EUROPEAN,
    "decimal commas, tabs": EUROPEAN.replace(";", "\t"),
    "decimal commas, spaces": EUROPEAN.replace(";", " "),
    "decimal commas, quoted": FRAME.to_csv(index=False, decimal=","),
    "thousands, comma": CSV.replace("1200.5", '"1,200.5"'),
    "thousands, point": EUROPEAN.replace("1200,5", "1.200,5"),
    "thousands, space": EUROPEAN.replace("1200,5", "1\u202f200,5"),
    "typographic minus": CSV.replace("-", "−"),
    "all quoted": FRAME.to_csv(index=False, quoting=csv.QUOTE_ALL),
    "line break in a cell": CSV.replace("Cy", '"Cy,\nJr"'),
    "inch mark": CSV.replace("Cy", 'Cy 5" tall'),
    "title": "Heights, 2024\n\n" + CSV,
    "title from a spreadsheet": "Heights,,,\nRows:,5,,\n,,,\n" + CSV,
    "long preamble": "# setting: on\n" * 30 + CSV,
    "separator line": "sep=;\n" + EUROPEAN,
    "blank rows": "\n" + CSV.replace("Cy", "\n  \n,,,\nCy") + ",,,\n\n",
    "delimiter after each row": CSV.replace("\n", ",\n"),
    "delimiter after data rows": HEADER + BODY.replace("\n", ",\n"),
    "delimiter after the header": HEADER.replace("\n", ",\n") + BODY,
    "empty first column": "".join("," + line for line in CSV.splitlines(keepends=True)),
    "pandas index": FRAME.to_csv(),
    "pandas index, saved twice": pd.read_csv(io.StringIO(FRAME.to_csv())).to_csv(),
    "R write.csv": FRAME.rename(index=str).to_csv(quoting=csv.QUOTE_NONNUMERIC),
    "R write.table": FRAME.to_csv(sep=" ", index_label=False, quoting=csv.QUOTE_NONNUMERIC),
    "numpy, spaces": savetxt(header="height weight age"),
    "numpy, commas": savetxt(header="height,weight,age", delimiter=","),
}


@pytest.mark.parametrize("spelling", SPELLINGS)
def test_spellings_give_the_same_table(read, spelling):
    table, values = read(SPELLINGS[spelling])
    assert table.features == NAMES
    assert_array_equal(values, X)


@pytest.mark.parametrize(
    ("content", "message", "flags"),
    [
        (CSV.encode("cp1252"), "--encoding", {"encoding": "cp1252"}),
        (CSV.encode("utf-16"), "--encoding", {"encoding": "utf-16"}),
        (HEADER + "-,m,kg,years\n" + BODY, "--header-row", {"header_row": 1}),
        (HEADER + ",m,,\n" + BODY, "row 2, column 'height'", {"header_row": 1}),
        (CSV + "Source: a survey\n", "row 7 .* --last-row", {"last_row": 6}),
        ("id,2,7,30\n" + BODY, "--header or --no-header", {"header": True}),
        ("a,b\n" + BODY, "row 1 has 2 cells .* --no-header", {"header": False}),
    ],
)
def test_an_error_names_the_flag_that_settles_it(read, content, message, flags):
    with pytest.raises(ValueError, match=message):
        read(content)
    assert_array_equal(read(content, **flags)[1], X)


@pytest.mark.parametrize(
    ("content", "mark"), [("a;b\n1.234;5\n2.500;7\n", "."), ('a,b\n"1,234",5\n"2,500",7\n', ",")]
)
def test_decimals_or_thousands_is_never_guessed(read, content, mark):
    with pytest.raises(ValueError, match=r"row 2, column 'a'.* --decimal"):
        read(content)
    assert list(read(content, decimal=mark)[1][:, 0]) == [1.234, 2.5]
    assert list(read(content, decimal=".,".replace(mark, ""))[1][:, 0]) == [1234, 2500]


def test_a_decimal_mark_met_late_is_not_guessed_either(read, small_batches):
    start = "a;b\n" + "1;2\n" * 100
    assert read(start + "1,5;2\n")[1][-1, 0] == 1.5
    with pytest.raises(ValueError, match=r"row 102.* --decimal"):
        read(start + "1.500;2\n")


@pytest.mark.parametrize(
    "cell", ["tall", "1.6 m", "<1.6", "(1.6)", "1.6-", "16%", "inf", "1e999", '"1,6"', '"1,600"']
)
def test_a_stray_cell_is_named(read, cell):
    shown = re.escape(repr(cell.strip('"')))
    with pytest.raises(ValueError, match=f"t.csv: row 6, column 'height': {shown}"):
        read(CSV.replace("Di,1.6", f"\nDi,{cell}"))


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ("", "empty"),
        (HEADER, "no rows of data"),
        ("a,b\nx,y\nz,w\n", "no column holds numbers"),
        ("a,b\n9,5,1\n8,2,4\n7,5,2\n3,1,1\n", "row 1 has 2 cells"),
        ("a,b\n$1.50,2\n$2.25,3\n", r"'\$1.50' is not a plain"),
        (CSV.replace("Di,1.6,", "Di,"), "row 5 has 3 cells"),
        (CSV.replace("Di,1.6,", "Di,1,6,"), "row 5 has 5 cells"),
        (BODY.replace("Zoë,1.72,", "Zoë,1,72,"), "row 1 has 5 cells"),
        (CSV + CSV, "row 7, column 'height'"),
        ('a,b,c\n1,2,x\n3,5,"y\n4,4,z\n7,1,w\n', "row 3 opens a quote"),
        (BODY.replace("1.72", "tall"), "--header or --no-header"),
        ("1,2,3\n4,5,6\n7,8,10\n", "--header or --no-header"),
        ("0,1,2\n3,1,2\n1,4,5\n2,2,2\n5,1,1\n", "--header or --no-header"),
    ],
)
def test_refusals(read, content, message):
    with pytest.raises(ValueError, match=message):
        read(content)


@pytest.mark.parametrize(
    "content", [BODY, savetxt(), savetxt(header="made by a script"), "A title\n\n" + BODY]
)
def test_no_header(read, content):
    table, values = read(content)
    assert_array_equal(values, X)
    assert any("no header" in note.text for note in table.notes)


def test_a_first_row_with_gaps_is_data(read):
    assert_array_equal(read("Al,,NA,7\n" + BODY)[1], np.vstack([[np.nan, np.nan, 7], X]))


@pytest.mark.parametrize("names", [range(3), range(2021, 2024), np.arange(400, 401.5, 0.5)])
@pytest.mark.parametrize("index", [False, True])
def test_a_header_of_numbers(read, names, index):
    data = np.random.default_rng(0).normal(size=(8, 3))
    table, values = read(pd.DataFrame(data, columns=names).to_csv(index=index))
    assert table.features == [str(name) for name in names]
    assert_array_equal(values, data)


def test_headerless_measurements_are_never_taken_for_a_header(read):
    rng = np.random.default_rng(1)
    for _ in range(60):
        data = rng.integers(0, rng.choice([3, 10, 1000]), (rng.integers(2, 9), rng.integers(1, 6)))
        content = pd.DataFrame(data).to_csv(index=False, header=False)
        try:
            values = read(content)[1]
        except ValueError:
            values = read(content, header=False)[1]
        assert_array_equal(values, data)


@pytest.mark.parametrize("cell", ["", " ", "NA", "n/a", "NaN", "null", "?", ".", "#N/A", "#DIV/0!"])
@pytest.mark.parametrize(("content", "number"), [(CSV, "1.8"), (EUROPEAN, "1,8")])
def test_missing_values(read, content, number, cell):
    assert_array_equal(read(content.replace(number, cell))[1], np.where(X == 1.8, np.nan, X))


def test_columns_are_named_and_set_aside(read):
    table, _ = read(
        "a,a,,note,void,id,group\n1,2,3,x,,7,1\n5,4,9,y,,8,2\n", label="group", drop=["id"]
    )
    assert table.features == ["a", "a (2)", "column 3"]
    assert table.carried == ["note", "group"]
    assert [note.text for note in table.notes] == [
        "Set aside as text: note.",
        "Set aside as empty: void.",
    ]
    with pytest.raises(ValueError, match=r"no column 'Hieght' to drop.* 'height'\. Correct --drop"):
        read(CSV, drop=["Hieght"])


def test_batches_keep_cells_and_row_numbers_whole(read, small_batches):
    rows = [f'{i},"line\nbreak {i}",{"" if i < 50 else i}' for i in range(80)]
    table, values = read("a,note,late\n" + "\n".join(rows))
    assert table.features == ["a", "late"]
    assert_array_equal(values.T, [range(80), [np.nan] * 50 + list(range(50, 80))])
    assert len(list(table.blocks())) > 10
    with pytest.raises(ValueError, match="row 83, column 'a'"):
        read("a,note,late\n" + "\n".join([*rows, " ", "oops,x,1"]))


def test_gzip(read):
    assert_array_equal(read(gzip.compress(CSV.encode()), "t.CSV.GZ")[1], X)
    with pytest.raises(ValueError, match=r"t\.csv\.gz: .*ended"):
        read(gzip.compress(CSV.encode())[:-20], "t.csv.gz")


decimals = st.builds(
    "{}.{}e{}".format, st.integers(), st.integers(0, 10**40), st.integers(-340, 250)
)


@settings(max_examples=40, derandomize=True, deadline=None)
@given(st.lists(decimals, min_size=1, max_size=20), st.sampled_from(".,"))
def test_numbers_parse_to_the_nearest_double(tmp_path_factory, cells, mark):
    # On, and either side of, the midpoint of two doubles.
    cells += ["9007199254740993.0", "9007199254740993.0000001", "9007199254740992.9999999"]
    path = tmp_path_factory.getbasetemp() / "nearest.csv"
    path.write_text("a;b\n" + "".join(f"{cell.replace('.', mark)};1\n" for cell in cells))
    assert list(load(path)[1][:, 0]) == [float(Fraction(cell)) for cell in cells]


@pytest.mark.parametrize("start", [1_700_000_000_000_000_001, -(2**63), 2**64 - 10])
@pytest.mark.parametrize("suffix", [".csv", ".parquet", ".npy"])
def test_long_integers_keep_their_digits(tmp_path, start, suffix):
    integers = [start + step for step in (3, 0, 7, 1)]
    frame, path = pd.DataFrame({"t": integers}), tmp_path / f"t{suffix}"
    if suffix == ".npy":
        np.save(path, frame.to_numpy())
    else:
        (frame.to_csv if suffix == ".csv" else frame.to_parquet)(path, index=False)
    _, values = load(path)
    assert [
        int(x) + int(tail) for x, tail in zip(values[:, 0], values.tails[:, 0], strict=True)
    ] == integers


def test_workbook(tmp_path, small_batches):
    book = openpyxl.Workbook()
    for row in [["Survey"], [], [None, "day", *NAMES]]:
        book.active.append(row)
    for row in X:
        book.active.append([None, datetime.date(2024, 1, 2), *row])
    book.create_sheet("Blank")
    book.create_sheet("Notes").append(["Measured in spring"])
    book.save(path := tmp_path / "t.xlsx")
    for flags in ({}, {"decimal": ","}):
        table, values = load(path, **flags)
        assert (table.features, table.carried) == (NAMES, ["day"])
        assert_array_equal(values, X)

    book["Notes"].append([1, 2])
    book["Sheet"]["D6"] = "heavy"
    book.save(path)
    with pytest.raises(ValueError, match=r"'Sheet', 'Blank', 'Notes'.* --sheet"):
        load(path)
    with pytest.raises(ValueError, match="row 6, column 'weight': 'heavy'"):
        load(path, sheet="Sheet")


def test_parquet(tmp_path, small_batches):
    frame = FRAME.assign(
        age=pd.array([31, None, 28, 52, 19], "Int16"),
        day=pd.Timestamp("2024-01-02"),
        flag=True,
        code=pd.Categorical(list("12121")),
        tags=[[1]] * 5,
    )
    frame.set_axis(pd.Index([9, 4, 7, 1, 3], name="id")).to_parquet(path := tmp_path / "t.parquet")
    table, values = load(path)
    assert (table.features, table.carried) == (NAMES, ["day", "flag", "code", "tags", "id"])
    assert_array_equal(values, np.where(X == 45, np.nan, X))


@pytest.mark.parametrize("dtype", ["<f8", ">f4", ">i2", "?"])
def test_npy(tmp_path, small_batches, dtype):
    np.save(path := tmp_path / "t.npy", X.astype(dtype))
    table, values = load(path)
    assert table.features == ["0", "1", "2"]
    assert_array_equal(values, X.astype(dtype))


@pytest.mark.parametrize("name", ["t.npy", "t.parquet", "t.xlsx", "t.gz"])
def test_a_file_that_is_not_what_its_name_says(read, name):
    with pytest.raises(ValueError, match=f"^{name}: "):
        read(CSV, name)


def test_a_model_shows_a_header_only_by_names_that_could_not_be_data(tmp_path):
    path = tmp_path / "t.csv"
    path.write_text("2,0,1\n1,1,2\n0,2,2\n")
    assert_array_equal(next(Table.open(path, Reading(), ["0", "1", "2"]).blocks()).X[0], [2, 0, 1])
    path.write_text("2023,2021,2022\n5,6,7\n")
    table = Table.open(path, Reading(), ["2021", "2022", "2023"])
    assert_array_equal(next(table.blocks()).X, [[6, 7, 5]])

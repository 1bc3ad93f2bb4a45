from jacobi_pca.arrays import Floats, Numbers

GROUP_COLUMNS: int

def times(
    values: Floats, columns: Numbers, starts: Numbers, V: Floats, first_row: int, out: Floats
) -> None: ...
def doubled_times(
    values: Floats, columns: Numbers, starts: Numbers, V: Floats, first_row: int, out: Floats
) -> None: ...
def transposed_times(
    values: Floats, columns: Numbers, starts: Numbers, Y: Floats, first_row: int, out: Floats
) -> None: ...
def moments(
    values: Floats,
    columns: Numbers,
    starts: Numbers,
    root_weights: Floats,
    first_row: int,
    last_row: int,
    out: Floats,
) -> None: ...
def scatter(
    values: Floats,
    columns: Numbers,
    starts: Numbers,
    first_row: int,
    last_row: int,
    first_column: int,
    out: Floats,
) -> None: ...

from jacobi_pca.arrays import Floats, Indices, Numbers

class Source:
    n_rows: int
    n_columns: int
    def __init__(
        self,
        X: Numbers,
        constants: Floats | None = None,
        columns: Indices | None = None,
        root_weights: Floats | None = None,
    ) -> None: ...

class Panels:
    n_rows: int
    n_columns: int
    def __init__(self, matrix: Floats) -> None: ...

def moments(A: Source, row: int, end: int, column: int, end_column: int) -> Floats: ...
def rows(A: Source, out: Floats) -> None: ...
def scatter(
    A: Source, row: int, end: int, column: int, end_column: int
) -> tuple[Floats, Floats]: ...
def gram(A: Source, column: int, end: int, row: int, end_row: int) -> Floats: ...
def times(
    A: Source, V: Panels, row: int, end: int, out: Numbers, offset: Floats | None = None
) -> bool: ...
def transposed_times(
    A: Source, Y: Floats, row: int, end: int, column: int, end_column: int
) -> Floats: ...
def scatter_times(
    A: Source, V: Panels, row: int, end: int, with_gram: bool
) -> tuple[Floats, Floats]: ...
def move_mean(mean: Floats, step: Floats) -> None: ...
def guess_shift(sample: Numbers, constants: Floats, center: bool) -> int: ...
def review(
    sums: Floats,
    constants: Floats,
    inverse_weight: float,
    whole: bool,
    limit: float,
    moments: Floats,
) -> str: ...
def centre_scatter(
    matrix: Floats, sums: Floats, inverse_weight: float, moments: Floats
) -> None: ...
def mirror(matrix: Floats) -> None: ...

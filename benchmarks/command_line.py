"""Time the command line beside a pandas and scikit-learn script, and measure its memory.

Run `python -m benchmarks.command_line` in a checkout, on Linux or macOS. The long CSV file is
written to the temporary folder, and deleted afterwards.
"""

import argparse
import io
import json
import os
import subprocess
import sys
import tempfile
import time
from pathlib import Path
from typing import NamedTuple

import numpy as np

MNIST = Path(__file__).parents[1] / "src" / "jacobi_pca" / "examples" / "mnist_012.csv.gz"
COMMAND = [sys.executable, "-m", "jacobi_pca.cli"]
SCRIPT = """
import sys
import pandas
from sklearn.decomposition import PCA

table = pandas.read_csv(sys.argv[1]).drop(columns="0")
pca = PCA().fit(table)
print(pca.explained_variance_ratio_[:10], pca.components_[:4])
"""
N_FEATURES, N_DISTINCT_ROWS = 32, 5000


class Run(NamedTuple):
    seconds: float
    peak_bytes: int
    output: str


def run(command: list[str]) -> Run:
    environment = {k: v for k, v in os.environ.items() if not k.startswith("OPENBLAS_")}
    start = time.perf_counter()
    with subprocess.Popen(command, stdout=subprocess.PIPE, text=True, env=environment) as process:
        assert process.stdout
        output = process.stdout.read()
        _, status, usage = os.wait4(process.pid, 0)
    if status:
        raise SystemExit(f"This failed: {' '.join(command)}")
    unit = 1 if sys.platform == "darwin" else 1024
    return Run(time.perf_counter() - start, usage.ru_maxrss * unit, output)


def start_to_finish(rounds: int) -> None:
    """The best of several runs. The commands take turns, so a slow spell hits them all."""
    commands = {
        "jacobi-pca --help": [*COMMAND, "--help"],
        "jacobi-pca fit, MNIST table": [*COMMAND, "fit", str(MNIST), "--label", "0"],
        "pandas and scikit-learn, MNIST table": [sys.executable, "-c", SCRIPT, str(MNIST)],
    }
    times = [[run(command).seconds for command in commands.values()] for _ in range(rounds)]
    for name, seconds in zip(commands, np.min(times, axis=0), strict=True):
        print(f"{name:<44}{seconds:7.2f} s")


def long_file(gigabytes: float) -> None:
    """One block of rows, many times over: its variances are the block's, so they can be checked."""
    random = np.random.default_rng(0)
    block = 100 + random.normal(size=(N_DISTINCT_ROWS, N_FEATURES)) @ random.normal(
        size=(N_FEATURES,) * 2
    )
    np.savetxt(text := io.BytesIO(), block, "%.17g", ",")
    n_copies = int(gigabytes * 1e9 / text.tell()) + 1
    n = n_copies * len(block)
    expected = np.linalg.svd(block - block.mean(axis=0), compute_uv=False) ** 2 * n_copies / (n - 1)

    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder, "long.csv")
        with path.open("wb") as file:
            file.write(",".join(f"x{j}" for j in range(N_FEATURES)).encode() + b"\n")
            file.writelines([text.getvalue()] * n_copies)
        print(f"A CSV file of {path.stat().st_size / 1e9:.2f} GB, {n:,} x {N_FEATURES}:")
        variants = {"jacobi-pca fit": [], "jacobi-pca fit -k 2 --out": ["-k", "2", "--out", folder]}
        for name, flags in variants.items():
            result = run([*COMMAND, "fit", str(path), "--json", *flags])
            variances = np.array(json.loads(result.output)["explained_variance"])
            error = np.abs(variances / expected[: len(variances)] - 1).max()
            print(
                f"{name:<44}{result.seconds:7.2f} s, peak {result.peak_bytes / 1e6:.0f} MB, "
                f"relative error {error:.0e}"
            )


if __name__ == "__main__":
    parser = argparse.ArgumentParser("python -m benchmarks.command_line", description=__doc__)
    parser.add_argument("--rounds", type=int, default=5, help="of the short commands; 0 skips them")
    parser.add_argument("--gigabytes", type=float, default=2, help="of the long file; 0 skips it")
    options = parser.parse_args()
    if options.rounds:
        start_to_finish(options.rounds)
    if options.gigabytes:
        long_file(options.gigabytes)

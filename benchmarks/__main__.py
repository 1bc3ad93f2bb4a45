"""Time jacobi-pca beside its peers, check each of its answers, and print Markdown tables.

The exit status is 1 if an answer is wrong. A missed target is marked, and is no error.
"""

import argparse
import os
import sys
from importlib import import_module

MODES = {
    "cliffs": "shapes and layouts drawn at random, beside scikit-learn's default",
    "costs": "the rates of the cost model, fitted afresh to this machine",
    "busy": "the slowdown when other processes want the same cores",
    "avx2": "our x86_64_v3 kernels beside the peers' AVX2 kernels",
    "memory": "peak memory on tall, sparse and streamed data",
    "audit": "the time and memory of an audit, beside a full fit",
    "interfaces": "every public function and plot, small and large, and import times",
}


def parse_options() -> argparse.Namespace:
    parser = argparse.ArgumentParser(prog="python -m benchmarks", description=__doc__)
    parser.add_argument(
        "filters",
        nargs="*",
        metavar="TEXT",
        help="run only the rows whose name contains one of these, such as 1000000x64 or eigh",
    )
    parser.add_argument("--ours-only", action="store_true", help="leave the peers out")
    parser.add_argument("--seed", type=int, default=0, help="draws the shapes of --cliffs")
    modes = parser.add_mutually_exclusive_group()
    for mode, meaning in MODES.items():
        modes.add_argument(f"--{mode}", dest="mode", action="store_const", const=mode, help=meaning)
    parser.set_defaults(mode="table")
    return parser.parse_args()


def main() -> int:
    options = parse_options()
    # The libraries read these as they load, so nothing numerical is imported above this line.
    os.environ.pop("OPENBLAS_CORETYPE", None)
    os.environ.pop("OPENBLAS_L2_SIZE", None)
    if options.mode == "avx2":
        os.environ.update(JACOBI_PCA_KERNELS="x86_64_v3", OPENBLAS_CORETYPE="Haswell")

    mode = import_module(f"benchmarks.{'table' if options.mode == 'avx2' else options.mode}")
    print(import_module("benchmarks.machine").describe(), end="\n\n")
    return 0 if mode.run(options) else 1


if __name__ == "__main__":
    sys.exit(main())

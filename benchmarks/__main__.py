"""Measure speed beside other libraries. Uses MNIST + FSDD if MSNN_DATA is set, else the sample."""

import argparse
import sys
import time
from collections.abc import Callable, Iterable
from pathlib import Path

from benchmarks import motifs, network, process, report
from benchmarks.network import Row, Size

TABLE = Path(__file__).with_name("table.md")
QUICK = Size(batch=4, channels=2, neurons=16, steps=3, quick=True)


def motif_rows(size: Size) -> Iterable[Row]:
    if size.quick:
        motifs.NEURONS, motifs.SAMPLES, motifs.LARGE = 40, 10, 500
    return motifs.measure().to_dict("records")


GROUPS: dict[str, Callable[[Size], Iterable[Row]]] = {
    "fit": network.fit,
    "memory": process.memory,
    "reward": network.reward,
    "evaluate": network.evaluate,
    "single": network.single,
    "sizes": network.sizes,
    "streamed": network.streamed,
    "arrays": network.arrays,
    "motifs": motif_rows,
    "start": process.start,
    "gpu": network.gpu,
}


def main() -> None:
    parser = argparse.ArgumentParser("python -m benchmarks", description=__doc__)
    parser.add_argument("--only", nargs="+", choices=GROUPS, help="run just these rows")
    parser.add_argument("--quick", action="store_true", help="tiny sizes, to try the code")
    parser.add_argument("--save", action="store_true", help=f"write benchmarks/{TABLE.name}")
    options = parser.parse_args()
    if options.save and (options.quick or options.only):
        parser.error("--save publishes the whole table, so leave out --quick and --only")

    setting, rows = report.setting(), []
    if options.quick:
        setting += " Tiny sizes: these figures mean nothing."
    for name in options.only or GROUPS:
        start = time.perf_counter()
        for row in GROUPS[name](QUICK if options.quick else Size()):
            rows.append(row)
            print(*filter(None, report.cells(row).values()), sep=" | ", file=sys.stderr)
        print(f"({name} took {time.perf_counter() - start:.0f} s)", file=sys.stderr)
    text = f"{setting}\n\n{report.table(rows)}\n"
    print(f"\n{text}")
    if options.save:
        TABLE.write_text(text, encoding="utf-8")


if __name__ == "__main__":
    main()

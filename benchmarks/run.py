"""Print the rows of every bench_*.py here, or of those named, as Markdown tables. A missed target exits 1.

A benchmark is a module with a one-line docstring and a `generate_measurements()` that yields
`report.Measurement` objects.
"""

import os
import platform
import sys
from importlib import import_module
from pathlib import Path

HERE = Path(__file__).resolve().parent
sys.path.append(str(HERE.parent / "tests"))  # For the `support` package.


def main(names: list[str]) -> int:
    known = sorted(path.stem.removeprefix("bench_") for path in HERE.glob("bench_*.py"))
    if unknown := set(names) - set(known):
        sys.exit(f"No benchmark is called {', '.join(unknown)}. Choose from: {', '.join(known)}.")
    machine = f"{platform.system()} {platform.machine()}, {os.cpu_count()} cores"
    print(f"{machine}, Python {platform.python_version()}")
    missed = False
    for name in names or known:
        benchmark = import_module(f"bench_{name}")
        print(f"\n## {name}: {benchmark.__doc__.splitlines()[0]}\n")
        print("| Measure | Ours | Comparator | Ratio | Target |\n|---|---|---|---|---|")
        for measurement in benchmark.generate_measurements():
            print("|", " | ".join(measurement.format_cells()), "|", flush=True)
            missed |= measurement.misses_target
    return int(missed)


if __name__ == "__main__":
    sys.exit(main(sys.argv[1:]))

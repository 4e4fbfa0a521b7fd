"""The `msnn` command."""

import argparse
import sys
from collections.abc import Sequence
from contextlib import ExitStack

from joblib import parallel_config

from msnn.check import check
from msnn.experiments.claims import STUDIES
from msnn.experiments.reproduce import reproduce


def main(arguments: Sequence[str] | None = None) -> None:
    """Run the command line."""
    parser = argparse.ArgumentParser(prog="msnn")
    commands = parser.add_subparsers(required=True, dest="command")
    commands.add_parser("check", help="test and time each way of computing on this machine")
    command = commands.add_parser(
        "reproduce",
        help="run the full-size experiments",
        description="Run full-size experiments. Stop at any time: the same command resumes.",
    )
    option = command.add_argument
    option("experiment", nargs="*", help=f"any of {', '.join(STUDIES)} (default: all)")
    option("--out", default="msnn-results", help="where runs are stored (default: %(default)s)")
    option("--seeds", type=int, default=5, help="how many (default: %(default)s)")
    option("--data", choices=["full", "sample"], default="full", help="(default: %(default)s)")
    option("--jobs", type=int, default=1, help="runs at once on this machine; -1 is one a core")
    option("--scheduler", metavar="ADDRESS", help="of a Dask cluster whose workers have msnn")
    given = parser.parse_args(arguments)
    if given.command == "check":
        sys.exit(0 if check() else 1)
    try:
        with ExitStack() as stack:
            if given.scheduler:
                from distributed import Client  # the `cluster` extra

                client = stack.enter_context(Client(given.scheduler))
                backend = stack.enter_context(parallel_config("dask"))["backend"]
                # Told of a single thread, joblib would do the work here instead of there.
                backend.effective_n_jobs = lambda _: max(2, sum(client.nthreads().values()))
            jobs = -1 if given.scheduler else given.jobs
            reproduce(given.experiment, given.out, seeds=given.seeds, source=given.data, jobs=jobs)
    except ModuleNotFoundError as error:
        sys.exit(f"msnn: {error}. For --scheduler, install the extra: pip install '.[cluster]'")
    except (OSError, ValueError) as error:
        sys.exit(f"msnn: {error}")
    except KeyboardInterrupt:
        sys.exit("msnn: stopped. Finished runs are kept, and the same command resumes.")
    print(f"Done. Read a table with msnn.load_results(name, {given.out!r}).")

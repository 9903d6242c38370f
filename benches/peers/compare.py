"""Measures isotrope beside hopsy, and prints the tables of docs/benchmarks.md. `cargo xtask compare` runs it."""

import argparse
import re
import sys
from pathlib import Path
from statistics import geometric_mean

from bodies import write_bodies
from hopsy_side import Hopsy
from isotrope_side import Isotrope

# Both sides run to about the same ESS, because the smallest of many estimates is biased low in short runs.
RATE_ESS = {"iJO1366": 1000, "random 1000 x 100": 20_000}
USUAL_RATE_ESS = 50_000
JOB_ESS = 1000


def table(header: list[str], rows: list[list[str]]) -> str:
    return "".join(f"| {' | '.join(row)} |\n" for row in [header, ["---"] * len(header), *rows])


def figure(value: float) -> str:
    """Three significant digits."""
    rounded = float(f"{value:.3g}")
    return f"{rounded:,.0f}" if rounded >= 100 else f"{rounded:g}"


def main() -> None:
    parser = argparse.ArgumentParser(prog="cargo xtask compare", description=__doc__)
    parser.add_argument("binary", type=Path, help=argparse.SUPPRESS)
    parser.add_argument("folder", type=Path, help=argparse.SUPPRESS)
    parser.add_argument("--only", default="", metavar="REGEX", help="compare only the bodies whose names match")
    arguments = parser.parse_args()
    bodies = {name: path for name, path in write_bodies(arguments.folder).items() if re.search(arguments.only, name)}
    if not bodies:
        parser.error(f"no body matches {arguments.only!r}")

    rates, jobs, ratios = [], [], []
    for name, path in bodies.items():
        print(f"measuring {name}", file=sys.stderr)
        ess = RATE_ESS.get(name, USUAL_RATE_ESS)
        ours, peer = Isotrope(arguments.binary, path, arguments.folder), Hopsy(path)
        setting, theirs = peer.best(ess)
        walk, rate, gain = ours.rate(ess)
        ratios.append(rate / theirs.rate)
        rates.append([name, str(setting), figure(theirs.rate), walk, *map(figure, (rate, ratios[-1], gain))])

        peer_seconds = peer.preparation_seconds + JOB_ESS / theirs.rate
        one, two = (ours.file_to_file(JOB_ESS, threads) for threads in (1, 2))
        times = (peer.preparation_seconds, peer_seconds, one.wall_seconds, two.wall_seconds)
        leads = (peer_seconds / one.wall_seconds, peer_seconds / two.wall_seconds)
        jobs.append([name, *map(figure, (*times, *leads, two.megabytes))])

    rates.append(["geometric mean", "", "", "", "", figure(geometric_mean(ratios)), ""])
    rate_header = ["Body", "hopsy's best", "hopsy ESS/s", "Our walk", "Our ESS/s", "Ratio", "Gain from 2 threads"]
    job_header = ["Body", "hopsy prepares, s", "hopsy in all, s", "1 thread, s", "2 threads, s"]
    job_header += ["Ratio, 1 thread", "Ratio, 2 threads", "Our peak MB"]
    text = f"{table(rate_header, rates)}\n{table(job_header, jobs)}"
    (arguments.folder / "tables.md").write_text(text, encoding="utf-8")
    print(text, end="")


if __name__ == "__main__":
    main()

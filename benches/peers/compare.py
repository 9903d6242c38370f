"""Measures isotrope beside its peers, and prints the tables of docs/benchmarks.md. `cargo xtask compare` runs it."""

import argparse
import re
import sys
from collections.abc import Callable
from pathlib import Path
from statistics import geometric_mean

import cobra_side
import programs
import survey
import walks
from bodies import write_bodies
from hopsy_side import Hopsy
from isotrope_side import Isotrope
from tables import figure, table

# Both sides run to about the same ESS, because the smallest of many estimates is biased low in short runs.
RATE_ESS = {"iJO1366": 1000, "random 1000 x 100": 20_000}
USUAL_RATE_ESS = 50_000
JOB_ESS = 1000


def body_tables(binary: Path, folder: Path, wanted: Callable[[str], bool]) -> list[str]:
    bodies = {name: path for name, path in write_bodies(folder).items() if wanted(name)}
    rates, jobs, ratios = [], [], []
    for name, path in bodies.items():
        print(f"measuring {name}", file=sys.stderr)
        ess = RATE_ESS.get(name, USUAL_RATE_ESS)
        ours, peer = Isotrope(binary, path, folder), Hopsy(path)
        setting, theirs = peer.best(ess)
        (walk, rate), gain = ours.rate(ess), ours.gain(ess)
        ratios.append(rate / theirs.rate)
        rates.append([name, str(setting), figure(theirs.rate), walk, *map(figure, (rate, ratios[-1], gain))])

        peer_seconds = peer.preparation_seconds + JOB_ESS / theirs.rate
        one, two = (ours.file_to_file(JOB_ESS, threads) for threads in (1, 2))
        times = (peer.preparation_seconds, peer_seconds, one.wall_seconds, two.wall_seconds)
        leads = (peer_seconds / one.wall_seconds, peer_seconds / two.wall_seconds)
        jobs.append([name, *map(figure, (*times, *leads, two.megabytes))])

    rates += [["geometric mean", "", "", "", "", figure(geometric_mean(ratios)), ""]] if ratios else []
    rate_header = ["Body", "hopsy's best", "hopsy ESS/s", "Our walk", "Our ESS/s", "Ratio", "Gain from 2 threads"]
    job_header = ["Body", "hopsy prepares, s", "hopsy in all, s", "1 thread, s", "2 threads, s"]
    job_header += ["Ratio, 1 thread", "Ratio, 2 threads", "Our peak MB"]
    return [table(rate_header, rates), table(job_header, jobs)]


def main() -> None:
    parser = argparse.ArgumentParser(prog="cargo xtask compare", description=__doc__)
    parser.add_argument("xtask", type=Path, help=argparse.SUPPRESS)
    parser.add_argument("binary", type=Path, help=argparse.SUPPRESS)
    parser.add_argument("folder", type=Path, help=argparse.SUPPRESS)
    parser.add_argument("--only", default="", metavar="REGEX", help="measure only the rows whose names match")
    parser.add_argument("--data", type=Path, metavar="FOLDER", help="published models and programs")
    arguments = parser.parse_args()
    job = (arguments.binary, arguments.folder, lambda name: bool(re.search(arguments.only, name)))
    found = [*body_tables(*job), *walks.tables(*job), *cobra_side.tables(*job)]
    found += programs.tables(arguments.data / "netlib", arguments.binary, job[2]) if arguments.data else []
    text = "\n".join(filter(None, [*found, *survey.tables(arguments.data, arguments.xtask, *job)]))
    if not text:
        parser.error(f"no row matches {arguments.only!r}")
    (arguments.folder / "tables.md").write_text(text, encoding="utf-8")
    print(text, end="")


if __name__ == "__main__":
    main()

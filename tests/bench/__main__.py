"""Times Hangar beside its peers on the same files and cores, and prints medians as Markdown."""

import argparse
import statistics
import sys
from collections import defaultdict
from pathlib import Path

from bench import fleet, rounds, scaling, shapes, web, wide
from bench.contenders import Hangar, Peer
from harness.schemas import ROOT, SHARED

INPUTS = ROOT / "build/bench"
PEERS = [ROOT / "build/tools/peers/bin" / name for name in ("xprof-rs", "xprof")]
SHAPES = [*shapes.SHAPES, "transformer"]
LARGE_BYTES = 50e6
MS, MB = (1e3, "ms"), (1e-6, "MB")

# The figure, its title and unit, and the most that Hangar's may be of xprof-rs's on small and large inputs.
COMPARED = [
    ("cold", "Cold: file to whole timeline and op profile", MS, 1 / 2, 1 / 2),
    ("restart", "The same after a restart", MS, None, 1 / 20),
    ("window", "A new window, median", MS, 1 / 2, 1 / 2),
    ("window p99", "A new window, p99", MS, 1 / 2, 1 / 2),
    ("command", "Op profile from the command, with no server", MS, 1, 1 / 2),
    ("memory", "Peak memory of the server, cold", MB, None, 1 / 4),
]


def measure(capture, count):
    """Returns medians by tool and figure. The tools take turns, so that drift hits all alike."""
    windows = rounds.choose_windows(capture, 100)
    samples = defaultdict(lambda: defaultdict(list))

    def record(tool, figures):
        for name, value in figures.items():
            samples[tool][name].append(value)

    for turn in range(count):
        record("hangar", rounds.one_round(lambda folder: Hangar(capture, folder), windows))
        for binary in PEERS:
            # XProf takes up to a minute a round.
            if binary.name != "xprof" or turn == 0:
                record(
                    binary.name,
                    rounds.one_round(lambda folder, binary=binary: Peer(binary, capture, folder), windows),
                )
        record("hangar", rounds.reports(capture) | rounds.one_core(capture) | rounds.floor(capture))
    record("hangar", rounds.under_load(capture, windows))
    return defaultdict(
        dict,
        {
            tool: {name: statistics.median(values) for name, values in figures.items()}
            for tool, figures in samples.items()
        },
    )


def number(value, unit):
    scaled = value * unit[0]
    return f"{scaled:,.0f}" if scaled >= 100 else f"{scaled:.3g}"


def verdict(text, met):
    return text if met else f"**{text}**"


def comparison(figures, size, figure, unit, small_target, large_target):
    ours, peer = figures["hangar"][figure], figures["xprof-rs"].get(figure)
    cells = [
        number(figures[tool][figure], unit) if figure in figures[tool] else "–"
        for tool in ("hangar", "xprof-rs", "xprof")
    ]
    target = large_target if size >= LARGE_BYTES else small_target
    ratio = "" if peer is None else verdict(f" ({peer / ours:.1f}×)".strip(), target is None or ours <= target * peer)
    return f"{' / '.join(cells)} {ratio}".strip()


def table(title, headings, rows, first="Input"):
    print(f"\n{title}\n")
    for row in ([first, *headings], ["---"] * (len(headings) + 1), *rows):
        print("| " + " | ".join(row) + " |", flush=True)


def report(results):
    print(
        "Cells are Hangar / xprof-rs / XProf, then xprof-rs over Hangar. A dash is no answer; bold is a missed target."
    )
    for title, group in ("Through the server", COMPARED[:4]), ("The command, and memory", COMPARED[4:]):
        rows = [
            [name, *(comparison(figures, size, figure, unit, *targets) for figure, _, unit, *targets in group)]
            for name, size, figures in results
        ]
        table(title, [f"{heading}, {unit[1]}" for _, heading, unit, *_ in group], rows)
    rows = []
    for name, size, figures in results:
        ours = figures["hangar"]
        disk, speedup, slowest = (
            ours["disk"] / size,
            ours["one core"] / ours["cold"],
            max(ours[each] for each in rounds.REPORTS),
        )
        rows.append(
            [
                name,
                number(size, MB),
                number(ours["floor"], MS),
                verdict(f"{disk:.2f}", disk < 1),
                verdict(f"{speedup:.2f}", speedup >= 1.7),
                verdict(number(ours["metadata"], MS), ours["metadata"] < 1e-3),
                verdict(number(slowest, MS), slowest < 10e-3),
                verdict(number(ours["loaded p99"], MS), ours["loaded p99"] < 50e-3),
            ]
        )
    table(
        "Hangar alone",
        [
            "File, MB",
            "Floor, ms",
            "Disk over file",
            "Two cores over one",
            "Metadata, ms",
            "Slowest report after a restart, ms",
            "Query p99 under 8 uploads, ms",
        ],
        rows,
    )
    empty = [name for name, _, figures in results if figures["xprof-rs"].get("has ops") == 0]
    if empty:
        print(f"\nxprof-rs's op profile holds no op on {', '.join(empty)}; its time there is for that lesser answer.")


def usual_captures():
    real = "gpu-v100-tf-bert", "rocm-mi300-jax08-attention", "tpu-v6e-jax-4chip"
    folders = [
        *(folder for size in (100, 60, 5) for folder in sorted(INPUTS.glob(f"plugins/profile/*-{size}mb"))),
        *(SHARED / "corpus/public" / name for name in real),
        INPUTS / "shapes/transformer-1x",
        *(INPUTS / f"shapes/{name}-10x" for name in reversed(SHAPES) if name != "hosts"),
    ]
    return [folder / "host0.xplane.pb" for folder in folders if folder.exists()]


def beside_peers(captures, count):
    results = []
    for capture in captures:
        print(f"measuring {capture}", file=sys.stderr)
        results.append((capture.parent.name, capture.stat().st_size, measure(capture, count)))
    report(results)
    large = [capture for capture in captures if capture.stat().st_size >= LARGE_BYTES]
    table("The timeline in the web view", web.HEADINGS, web.rows(large))


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("captures", nargs="*", type=Path, help="for the peers; each is named after its folder")
    parser.add_argument("--only", choices=["peers", "wide", "scaling"])
    parser.add_argument("--rounds", type=int, default=3)
    args = parser.parse_args()
    args.only = "peers" if args.captures else args.only
    if args.only in (None, "peers"):
        beside_peers(args.captures or usual_captures(), args.rounds)
    if args.only in (None, "wide"):
        pairs = [[INPUTS / f"shapes/{name}-{size}" for size in ("1x", "10x")] for name in SHAPES]
        table("Every call, in ms", [name.title() for name in SHAPES], wide.rows(pairs), first="Call")
    if args.only in (None, "scaling"):
        table("As a tf.data capture grows", scaling.HEADINGS, scaling.rows())
        table("Many hosts, captures and instructions", fleet.HEADINGS, fleet.rows())


if __name__ == "__main__":
    main()

"""Draws Plait's speed-up over a rival on each workload, from the file of `./dev bench --json`."""

import argparse
import json
from pathlib import Path

import matplotlib.pyplot as plt
from race import Entry, fastest_peer, speed_up


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("races", type=Path)
    parser.add_argument("chart", type=Path, help="an .svg or .png file to write")
    parser.add_argument("names", nargs="*", help="the workloads to draw (default: all)")
    parser.add_argument("--best", action="store_true", help="against the best peer, not XLA")
    args = parser.parse_args()

    races = {
        name: {engine: Entry(**entry) for engine, entry in entries.items()}
        for name, entries in json.loads(args.races.read_text()).items()
        if name in args.names or not args.names
    }
    ratios = {
        name: speed_up(entries["plait"], entries[fastest_peer(entries) if args.best else "xla"])
        for name, entries in races.items()
        if entries["plait"].status == "ok"
    }
    names = sorted(ratios, key=ratios.__getitem__)

    plt.rcParams.update({"svg.fonttype": "none", "svg.hashsalt": "plait"})
    figure, axes = plt.subplots(figsize=(7, 0.8 + 0.28 * len(names)), layout="constrained")
    bars = axes.barh(names, [ratios[name] - 1 for name in names], left=1)
    axes.bar_label(bars, [f"{ratios[name]:.1f}x" for name in names], padding=3)
    axes.set(xscale="log", xlabel=f"Times as fast as {'the best peer' if args.best else 'XLA'}")
    axes.margins(x=0.12)
    axes.use_sticky_edges = False
    axes.xaxis.set_major_formatter("{x:g}")
    axes.xaxis.set_minor_formatter("")
    axes.spines[["top", "right"]].set_visible(False)
    figure.savefig(args.chart, metadata={"Date": None, "Creator": None})


if __name__ == "__main__":
    main()

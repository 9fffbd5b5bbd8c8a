"""How well a calibrated scenario predicts a real corridor.

    python benchmarks/calibration.py [--seed N] [--plot FILE] [LOG]

The log is `output.csv` of mengjiexu/PigletCounting_STF_MLCM: a real detector's boxes of 81 piglets.
It prints each counter's predicted accuracy, its interval, and what the thinned log gives.
"""

import argparse
import time

import pigsim
from pigsim.report.calibration_plot import write_plot

REAL_LOG = "../shared/data/piglet-corridor/output.csv"


def cell(each):
    low, high = (100 * end for end in each.interval)
    found = f"{100 * each.found:.0f}" if each.holds else f"**{100 * each.found:.0f}**"
    return f"{100 * each.predicted:.0f} ({low:.0f} to {high:.0f}) / {found}"


def report(calibration):
    predictions = calibration.predictions
    rates = list(dict.fromkeys(each.fps for each in predictions))
    print("| Predicted / real | " + " | ".join(f"{fps:g} fps" for fps in rates) + " |")
    print("| --- " * (1 + len(rates)) + "|")
    for name in dict.fromkeys(each.counter for each in predictions):
        cells = [cell(each) for each in predictions if each.counter == name]
        print(f"| `{name}` | " + " | ".join(cells) + " |")
    holding = sum(each.holds for each in predictions)
    print(f"Mean miss {100 * calibration.mean_miss:.1f} points.", end=" ")
    print(f"The interval holds the real value in {holding} of {len(predictions)} cells.")
    print("Unlike:", [each.measure for each in calibration.agreements if not each.agrees])


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("log", nargs="?", default=REAL_LOG)
    parser.add_argument("--seed", type=int, default=0)
    parser.add_argument("--plot")
    given, start_s = parser.parse_args(), time.process_time()
    calibration = pigsim.calibrate(
        given.log,
        (640, 720, 640, 0),
        frame_size_px=(1280, 720),
        fps=12,
        tally=(81, 0),
        seed=given.seed,
        workers=1,
    )
    report(calibration)
    print(f"{time.process_time() - start_s:.0f} CPU-seconds")
    if given.plot:
        write_plot(calibration, given.plot)

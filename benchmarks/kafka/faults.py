"""Exactly once, and no long stall, under faults: python -m benchmarks.kafka.faults

docs/deployment.md describes the run, and tests/harness/faults.py carries it out.
"""

import argparse
import asyncio
import dataclasses
import math
import shutil
import statistics
import sys
import time
from collections import Counter
from functools import partial
from pathlib import Path

from tests.harness.cluster import SHORT_TIMEOUTS, relayed_brokers
from tests.harness.faults import Outcome, Output, Plan, Stall, run

ALLOWED_SECONDS = 15.0  # that the output may stall for longer than the cluster itself
DEFAULT_TIMEOUTS = "broker.heartbeat.interval.ms=2000\nbroker.session.timeout.ms=9000\n"
_INDEXES = shutil.ignore_patterns("*index", "__cluster_metadata-*")  # large, and of no use


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--faults", type=int, default=56)
    parser.add_argument("--minutes", type=float, default=math.inf, help="begin no more after this")
    parser.add_argument("--seed", type=int, default=0)
    parser.add_argument("--only", action="append", default=[], help="a kind of fault to keep to")
    parser.add_argument("--default-timeouts", action="store_true", help="Kafka's, and serve's")
    parser.add_argument("--unfenced", action="store_true", help="take fencing out; it should fail")
    parser.add_argument(
        "--keep", type=Path, help="a folder for the logs, the data and what differs"
    )
    options = parser.parse_args()
    plan = Plan(options.faults, options.seed, options.only, options.minutes)
    if options.unfenced:
        plan = dataclasses.replace(
            plan, program=[sys.executable, "-m", "benchmarks.kafka.unfenced"]
        )
    if options.default_timeouts:
        plan = dataclasses.replace(plan, session_timeout=10, silence_timeout=30, channel_expiry=65)
    timeouts = DEFAULT_TIMEOUTS if options.default_timeouts else SHORT_TIMEOUTS
    with relayed_brokers(timeouts) as (broker, fronts):
        try:
            outcome = asyncio.run(run(broker, fronts, plan, partial(print, file=sys.stderr)))
        finally:
            if options.keep:
                shutil.copytree(broker.folder, options.keep, ignore=_INDEXES, dirs_exist_ok=True)
    _report_stalls(outcome)
    _report_records(outcome, options.keep)
    is_exact = outcome.disturbed == outcome.undisturbed
    print("exactly once" if is_exact else "NOT exactly once")
    sys.exit(not is_exact or max(map(_excess, outcome.stalls)) > ALLOWED_SECONDS)


def _excess(stall: Stall) -> float:
    return stall.output - stall.cluster


def _report_stalls(outcome: Outcome) -> None:
    print(f"{'seconds without a write':42}{'cluster':>14}{'output':>14}{'difference':>14}")
    print(f"{'':36}{'faults':>6}" + f"{'median':>8}{'max':>6}" * 3)
    for fault in sorted({stall.fault for stall in outcome.stalls}):
        rows = [(s.cluster, s.output, _excess(s)) for s in outcome.stalls if s.fault == fault]
        cells = (f"{statistics.median(c):8.1f}{max(c):6.1f}" for c in zip(*rows, strict=True))
        print(f"{fault:36}{len(rows):6}{''.join(cells)}")
    late = [stall for stall in outcome.stalls if _excess(stall) > ALLOWED_SECONDS]
    print(f"{len(late)} of {len(outcome.stalls)} faults cost over {ALLOWED_SECONDS:g} s more")
    for stall in late:
        when = time.strftime("%X", time.localtime(stall.began))
        print(f"  {when} {stall.fault}: {stall.output:.1f} s against {stall.cluster:.1f} s")
    print(f"a worker was killed as well during {outcome.workers_killed_too} of them")
    print(f"slowest exit on SIGTERM: {outcome.slowest_exit:.2f} s")


def _report_records(outcome: Outcome, keep: Path | None) -> None:
    silences = sum(b'"silence"' in event for event in outcome.undisturbed.events)
    print(f"{silences} of the events are silences\n{'':14}{'expected':>9}{'lost':>7}{'extra':>7}")
    for name in (field.name for field in dataclasses.fields(Output)):
        found, wanted = (
            Counter(getattr(o, name)) for o in (outcome.disturbed, outcome.undisturbed)
        )
        lost, extra = wanted - found, found - wanted
        print(f"{name.replace('_', ' '):14}{wanted.total():9}{lost.total():7}{extra.total():7}")
        for kind, records in (("lost", lost), ("extra", extra)):
            if keep and records:
                (keep / f"{kind}-{name}.txt").write_text("".join(f"{r}\n" for r in records))


if __name__ == "__main__":
    main()

"""Times biasvar beside a peer, after checking that their answers agree."""

from __future__ import annotations

import time
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any


@dataclass(frozen=True)
class Case:
    """One job done two ways. `target` is the least acceptable ratio of their time to ours."""

    work: str
    peer: str
    ours: Callable[[], Any]
    theirs: Callable[[], Any]
    agree: Callable[[Any, Any], bool]
    target: float


def timed(job: Callable[[], Any], budget: float = 2.0) -> tuple[float, Any]:
    """Return the best wall-clock time of as many runs as fit in the budget, and the answer."""
    times: list[float] = []
    while sum(times) < budget:
        start = time.perf_counter()
        answer = job()
        times.append(time.perf_counter() - start)
    return min(times), answer


def compare(case: Case) -> bool:
    """Print one row of the table, and return whether the target was met."""
    case.ours()  # leave imports and the start of workers out of it
    (ours, mine), (theirs, other) = timed(case.ours), timed(case.theirs)
    if not case.agree(mine, other):
        print(f"| {case.work} | {case.peer} | the answers disagree | | | |", flush=True)
        return False
    ratio = theirs / ours
    goal = f"{case.target:.3g}×" + ("" if ratio >= case.target else ", missed")
    shown = f"{ratio:,.0f}" if ratio >= 20 else f"{ratio:.2f}"
    cells = [case.work, case.peer, duration(ours), duration(theirs), f"{shown}×", goal]
    print(f"| {' | '.join(cells)} |", flush=True)
    return ratio >= case.target


def duration(seconds: float) -> str:
    """Write a time to three digits."""
    return f"{1000 * seconds:.3g} ms" if seconds < 0.9995 else f"{seconds:.3g} s"

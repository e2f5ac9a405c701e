"""What a figure shows at one setting of its controls, and the packing of all such frames."""

import base64
import gzip
import json
import re
from collections import defaultdict
from collections.abc import Mapping, Sequence
from itertools import count
from typing import Any

import numpy as np

from .controls import as_text
from .panel import Panel, shared_axes
from .report import Report
from .shapes import Axis, Shape

# Positions are whole numbers, UNIT to the length of an axis. static/figure.js has the same two.
UNIT = 2000
HOLE = -32768
OVERSHOOT = 4  # axis lengths that a curve is followed off the panel, to keep its slope at the edge


class Frame:
    """Panels, and under them a read-out of named values and sentences."""

    def __init__(self, parts: object) -> None:
        """Sort panels, results, dicts and sentences, nested in lists or not, into a frame."""
        self.panels: list[Panel] = []
        self.values: dict[str, str] = {}
        self.notes: list[str] = []
        self._add(parts)
        if not self.panels:
            raise ValueError("a figure needs at least one Panel or result")

    def _add(self, part: object) -> None:
        if isinstance(part, Panel):
            self.panels.append(part)
        elif isinstance(part, Report):
            self.panels += part.panels()
        elif isinstance(part, Mapping):
            self.values |= {str(name): as_text(value) for name, value in part.items()}
        elif isinstance(part, str):
            self.notes.append(part)
        elif isinstance(part, list | tuple):
            for each in part:
                self._add(each)
        else:
            raise TypeError(
                f"a figure is made of panels, results, dicts and text; got {type(part).__name__}"
            )

    def readout(self) -> list[tuple[str, str, str | None]]:
        """Return (name, value, colour); a value has the colour of the mark that has its name."""
        colors: dict[str, str] = {}
        for mark in (mark for panel in self.panels for mark in panel.marks):
            names = getattr(mark, "names", [mark.label])
            colors |= dict(zip(names, getattr(mark, "colors", [mark.color]), strict=True))
        return [
            (name, re.sub(r"(?<![\w.%)])-(?=\d)", "−", value), colors.get(name))
            for name, value in self.values.items()
        ]


def frame_axes(frames: Sequence[Frame]) -> list[list[tuple[Axis, Axis]]]:
    """Give every panel its axes, which hold still unless their labels, limits or scales change."""
    keys = [[(i, panel.axes_key()) for i, panel in enumerate(frame.panels)] for frame in frames]
    groups = defaultdict(list)
    for frame, row in zip(frames, keys, strict=True):
        for key, panel in zip(row, frame.panels, strict=True):
            groups[key].append(panel)
    axes = {key: shared_axes(panels) for key, panels in groups.items()}
    return [[axes[key] for key in row] for row in keys]


def pack(frames: Sequence[Frame], axes: Sequence[Sequence[tuple[Axis, Axis]]]) -> dict[str, Any]:
    """Turn frames into positions on their axes, storing each distinct row and shape once."""
    pools: list[dict[Any, int]] = [defaultdict(count().__next__) for _ in range(3)]
    rows, shapes, scales = pools  # each numbers its keys in the order of their arrival

    def place(values: Any, axis: Axis) -> tuple[int, ...]:
        steps = np.rint(UNIT * np.atleast_2d(axis.fraction(values)).clip(-OVERSHOOT, 1 + OVERSHOOT))
        steps[np.isnan(steps)] = HOLE
        return tuple(rows[row.tobytes()] for row in steps.astype(np.int16))

    def add(shape: Shape, x: Axis, y: Axis) -> int:
        placed = {"x": place(np.ravel(shape.x), x)[0], "y": place(shape.y, y)}
        return shapes[tuple((vars(shape) | placed | {"dashed": bool(shape.dashed)}).items())]

    packed = []
    for frame, pairs in zip(frames, axes, strict=True):
        panels = []
        for panel, (x, y) in zip(frame.panels, pairs, strict=True):
            drawn = [add(shape, x, y) for shape in panel.shapes(x, y)]
            panels.append({"title": panel.title, "x": scales[x], "y": scales[y], "shapes": drawn})
        packed.append({"panels": panels, "values": frame.readout(), "note": " ".join(frame.notes)})
    return {
        "frames": packed,
        "rows": [np.frombuffer(row, np.int16) for row in rows],
        "shapes": [dict(shape) for shape in shapes],
        "axes": [
            {"label": a.label, "ticks": [(round(UNIT * a.fraction(v)), t) for v, t in a.ticks]}
            for a in scales
        ],
    }


def encode(packed: Mapping[str, Any]) -> str:
    """Compress to text. A row becomes its second differences, which are tiny for a smooth curve."""
    rows = [np.diff(row.astype(int), 2, prepend=[0, 0]).tolist() for row in packed["rows"]]
    text = json.dumps({**packed, "rows": rows}, separators=(",", ":"), default=float)
    return base64.b64encode(gzip.compress(text.encode(), 5, mtime=0)).decode()

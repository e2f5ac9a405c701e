"""A few numbers that stand for a figure, so that a notebook's test sees the figure change."""

import base64
import gzip
import json
import re
from collections import defaultdict
from typing import Any

import numpy as np

from biasvar.drawing.frames import UNIT

PACKED = re.compile(r'<figure data-packed="([^"]+)"')


def unpack(packed: str) -> dict[str, Any]:
    """Undo `biasvar.drawing.frames.encode`."""
    data = json.loads(gzip.decompress(base64.b64decode(packed)))
    return data | {"rows": [np.cumsum(np.cumsum(row)) for row in data["rows"]]}


def checksums(html: str) -> dict[str, str]:
    """Return the metadata to store for an output, which is empty unless it is a drawn figure.

    They summarize what each colour draws over all frames, rounded so that any CPU agrees.
    """
    if not (found := PACKED.search(html)):
        return {}
    figure = unpack(found[1])
    rows = [1 + (row / UNIT).clip(0, 1) for row in figure["rows"]]
    weights = [
        np.mean([rows[shape["x"]] @ rows[y] ** 2 / max(len(rows[y]), 1) for y in shape["y"]] or 0)
        for shape in figure["shapes"]
    ]
    drawn = defaultdict(list)
    for frame in figure["frames"]:
        for i in (i for panel in frame["panels"] for i in panel["shapes"]):
            drawn[figure["shapes"][i]["color"]].append(weights[i])
    colors = [f"{color} {np.mean(values):.3f}" for color, values in drawn.items()]
    ticks = [" ".join(text for _, text in axis["ticks"]) for axis in figure["axes"]]
    return {"checksums": ", ".join(colors + ticks)}

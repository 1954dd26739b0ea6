"""Peak memory in training, each side in a process of its own. It reads Linux's own record of the peak."""

import re
from collections.abc import Iterator
from concurrent.futures import ProcessPoolExecutor
from functools import partial
from multiprocessing import get_context
from pathlib import Path
from typing import Any

from scripts.bench import peers
from scripts.bench.timing import Row

_STATUS = Path("/proc/self/status")


def _megabytes(field: str) -> float:
    return int(re.findall(rf"{field}:\s*(\d+)", _STATUS.read_text())[0]) / 1024


def _train(side: str, scratch: Path, sentences: Any, tags: Any) -> tuple[float, float]:
    """Return the process's peak in MB, and how much of it training added."""
    if side == "CRFsuite":
        train = partial(peers.train_crfsuite, file=scratch / "memory.crfsuite")
    else:
        import tagger

        train = getattr(tagger, side)().fit
    train(sentences[:20], tags[:20])
    before = _megabytes("VmRSS")
    train(sentences, tags)
    return _megabytes("VmHWM"), _megabytes("VmHWM") - before


def memory(jobs: Any) -> Iterator[Row]:
    from scripts.bench.corpora import BC5CDR, EN_EWT, KO_XPOS, lists

    sides = "HMM", "CRF", "CRFsuite"
    yield ["MB at the peak (of which training added)", *sides]
    for task in EN_EWT, BC5CDR, KO_XPOS:
        row = [str(task)]
        for side in sides[: 1 if task == KO_XPOS else None]:
            with ProcessPoolExecutor(1, get_context("spawn")) as process:
                peak, added = process.submit(_train, side, jobs.scratch, *lists(jobs.data, task, "train")).result()
            row.append(f"{peak:.0f} ({added:.0f})")
        yield row + [""] * (len(sides) + 1 - len(row))

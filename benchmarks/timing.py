"""Times a whole process."""

import os
import subprocess
import sys
import time
from collections.abc import Collection
from pathlib import Path

VALIDATE = str(Path(sys.executable).with_name("validate"))
OUTCOMES = (0, 1, 3)


def timed(*command: str | Path, statuses: Collection[int] = OUTCOMES) -> tuple[float, float]:
    """Seconds, and peak memory in MB. That is never less than the caller's own, so keep the caller small."""
    started = time.perf_counter()
    process = subprocess.Popen(command, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL)
    _, status, usage = os.wait4(process.pid, 0)
    if os.waitstatus_to_exitcode(status) not in statuses:
        raise SystemExit(f"This failed: {' '.join(map(str, command))}")
    return time.perf_counter() - started, usage.ru_maxrss / 1024

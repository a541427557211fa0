"""Workers on the loopback address, and what the system says of them."""

import os
import re
import secrets
import subprocess
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass
from pathlib import Path


@dataclass(frozen=True)
class Worker:
    address: str
    pid: int

    def peak_mebibytes(self) -> float:
        status = Path(f"/proc/{self.pid}/status").read_text()
        return int(re.findall(r"VmHWM:\s*(\d+)", status)[0]) / 1024


@contextmanager
def start(tcsp: Path, count: int) -> Iterator[list[Worker]]:
    """Each has one thread. Their secret is in the environment of every later command."""
    os.environ.setdefault("TCSP_CLUSTER_KEY", secrets.token_hex())
    command = [str(tcsp), "worker", "--listen", "127.0.0.1:0", "--threads", "1"]
    with ExitStack() as stack:
        started = []
        for _ in range(count):
            child = stack.enter_context(subprocess.Popen(command, stderr=subprocess.PIPE, text=True))
            stack.callback(child.kill)
            started.append(Worker(child.stderr.readline().split()[-1] if child.stderr else "", child.pid))
        yield started


def loopback_bytes() -> int:
    return int(Path("/sys/class/net/lo/statistics/tx_bytes").read_text())

"""The timed benchmarks: each tcsp model with its TChecker twin, and a way to run TChecker.

A twin is the same protocol, written as a user of timed automata would write it. TChecker is reached
through the `tcheckerpy` package, in the Python that the variable TCHECKER_PYTHON names.
"""

import os
import subprocess
import tempfile
from dataclasses import dataclass
from pathlib import Path
from typing import Literal

ROOT = Path(__file__).resolve().parent.parent

CALL = """
import os, sys
from tcheckerpy.tools import tck_reach as r
sys.executable = os.environ["TCHECKER_PYTHON"]  # it loads its library in a child Python
text, labels, order = open(sys.argv[1]).read(), sys.argv[2], r.SearchOrder(sys.argv[3])
print(r.reach(text, r.Algorithm.COVREACH, order, r.Certificate.NONE, [labels])[1])
"""


@dataclass(frozen=True)
class Model:
    spec: Path
    assertion: str
    """How the line of the assertion to check begins."""
    defines: dict[str, int]
    twin: str
    labels: str
    """No state of the twin has all of these."""
    order: Literal["bfs", "dfs"]
    """TChecker's faster search order."""

    def arguments(self) -> list[str]:
        """What follows `tcsp check`."""
        lines = self.spec.read_text().splitlines()
        line = next(number for number, text in enumerate(lines, 1) if text.startswith(self.assertion))
        return [
            f"{self.spec}:{line}",
            *(word for name, value in self.defines.items() for word in ("-D", f"{name}={value}")),
        ]


@dataclass(frozen=True)
class Result:
    seconds: float
    mebibytes: float
    zones: int
    """Those that it visited."""


def reach(model: Model) -> Result:
    """TChecker's own figures for proving the twin safe."""
    with tempfile.TemporaryDirectory() as folder:
        twin = Path(folder) / "twin.tck"
        twin.write_text(model.twin)
        command = [os.environ["TCHECKER_PYTHON"], "-c", CALL, str(twin), model.labels, model.order]
        output = subprocess.run(command, check=True, capture_output=True, text=True).stdout
    figures = dict(line.split(maxsplit=1) for line in output.splitlines() if line.strip())
    if figures.get("REACHABLE") != "false":
        raise RuntimeError(f"TChecker did not prove the twin of {model.spec.name} safe:\n{output}")
    return Result(
        float(figures["RUNNING_TIME_SECONDS"]), int(figures["MEMORY_MAX_RSS"]) / 1024, int(figures["VISITED_STATES"])
    )


class Twin:
    """The text of a system of timed automata, written one process at a time."""

    def __init__(self, name: str, *events: str) -> None:
        self.lines = [f"system:{name}", *(f"event:{event}" for event in events)]
        self.current = ""

    def integer(self, name: str, greatest: int, size: int = 1) -> None:
        self.lines.append(f"int:{size}:0:{greatest}:0:{name}")

    def process(self, name: str, *clocks: str) -> None:
        self.current = name
        self.lines += [f"process:{name}", *(f"clock:1:{clock}" for clock in clocks)]

    def location(self, name: str, **attributes: str) -> None:
        self.lines.append(f"location:{self.current}:{name}{braces(attributes)}")

    def edge(self, source: str, target: str, event: str, **attributes: str) -> None:
        self.lines.append(f"edge:{self.current}:{source}:{target}:{event}{braces(attributes)}")

    def sync(self, *parts: str) -> None:
        self.lines.append("sync:" + ":".join(parts))

    def text(self) -> str:
        return "\n".join(self.lines) + "\n"


def braces(attributes: dict[str, str]) -> str:
    return "{" + " : ".join(f"{key}:{value}" for key, value in attributes.items()) + "}"


def fischer(n: int, claim: int = 10, wait: int = 11) -> str:
    twin = Twin("fischer", "step")
    twin.integer("owner", n)
    for i in range(1, n + 1):
        x = f"x{i}"
        twin.process(f"P{i}", x)
        twin.location("idle", initial="")
        twin.location("asking", invariant=f"{x}<={claim}")
        twin.location("waiting")
        twin.location("inside", labels=f"inside{i}")
        twin.edge("idle", "asking", "step", provided="owner==0", do=f"{x}=0")
        twin.edge("asking", "waiting", "step", do=f"{x}=0;owner={i}")
        twin.edge("waiting", "asking", "step", provided="owner==0", do=f"{x}=0")
        twin.edge("waiting", "inside", "step", provided=f"{x}>={wait} && owner=={i}")
        twin.edge("inside", "idle", "step", do="owner=0")
    return twin.text()


def csma_cd(n: int, sigma: int = 26, frame: int = 808) -> str:
    twin = Twin("csma_cd", "begin", "end", "busy", "collision", "sure")
    twin.process("Bus", "y")
    twin.location("idle", initial="")
    twin.location("active")
    twin.location("colliding", invariant=f"y<={sigma - 1}")
    twin.location("fooled", labels="fooled")
    twin.edge("idle", "active", "begin", do="y=0")
    twin.edge("active", "idle", "end")
    twin.edge("active", "active", "busy", provided=f"y>={sigma}")
    twin.edge("active", "colliding", "begin", provided=f"y<={sigma}", do="y=0")
    twin.edge("colliding", "idle", "collision")
    twin.edge("colliding", "fooled", "sure")
    for i in range(1, n + 1):
        x, reset = f"x{i}", f"x{i}=0"
        twin.process(f"Station{i}", x)
        twin.location("quiet", initial="")
        twin.location("sending", invariant=f"{x}<={frame}")
        twin.location("retry", invariant=f"{x}<={2 * sigma - 1}")
        twin.edge("quiet", "quiet", "collision")
        for source in ("quiet", "retry"):
            twin.edge(source, "sending", "begin", do=reset)
            twin.edge(source, "retry", "busy", do=reset)
            twin.edge(source, "retry", "collision", do=reset)
        twin.edge("sending", "quiet", "end", provided=f"{x}>={frame}")
        twin.edge("sending", "retry", "collision", provided=f"{x}<={2 * sigma}", do=reset)
        twin.edge("sending", "sending", "sure", provided=f"{x}>={2 * sigma}")
        for event in ("begin", "end", "busy", "sure"):
            twin.sync(f"Bus@{event}", f"Station{i}@{event}")
    twin.sync("Bus@collision", *(f"Station{i}@collision" for i in range(1, n + 1)))
    return twin.text()


def train_gate(n: int) -> str:
    """The queue is kept in its first places, with zeros behind, so that equal queues are equal states."""
    trains, signals = range(1, n + 1), ("approach", "stop", "go", "leave")
    twin = Twin("train_gate", "enter", *(f"{signal}{i}" for signal in signals for i in trains))
    twin.integer("queue", n, size=n)
    twin.integer("length", n)
    shift = ";".join(f"queue[{place}]=queue[{place + 1}]" for place in range(n - 1))
    twin.process("Gate")
    twin.location("free", initial="")
    twin.location("occupied")
    twin.location("halting", committed="")
    for i in trains:
        enqueue = f"queue[length]={i};length=length+1"
        dequeue = f"{shift};queue[{n - 1}]=0;length=length-1"
        twin.edge("free", "occupied", f"approach{i}", provided="length==0", do=enqueue)
        twin.edge("free", "occupied", f"go{i}", provided=f"queue[0]=={i}")
        twin.edge("occupied", "halting", f"approach{i}", do=enqueue)
        twin.edge("halting", "occupied", f"stop{i}", provided=f"queue[length-1]=={i}")
        twin.edge("occupied", "free", f"leave{i}", provided=f"queue[0]=={i}", do=dequeue)
    for i in trains:
        x, reset = f"x{i}", f"x{i}=0"
        twin.process(f"Train{i}", x)
        twin.location("safe", initial="")
        twin.location("approaching", invariant=f"{x}<=20")
        twin.location("stopped")
        twin.location("starting", invariant=f"{x}<=15")
        twin.location("crossing", invariant=f"{x}<=5", labels=f"crossing{i}")
        twin.edge("safe", "approaching", f"approach{i}", do=reset)
        twin.edge("approaching", "crossing", "enter", provided=f"{x}>=10", do=reset)
        twin.edge("approaching", "stopped", f"stop{i}", provided=f"{x}<=10")
        twin.edge("stopped", "starting", f"go{i}", do=reset)
        twin.edge("starting", "crossing", "enter", provided=f"{x}>=7", do=reset)
        twin.edge("crossing", "safe", f"leave{i}", provided=f"{x}>=3")
        for signal in signals:
            twin.sync(f"Gate@{signal}{i}", f"Train{i}@{signal}{i}")
    return twin.text()


def fddi(n: int, allowance: int = 20) -> str:
    """A station has one clock for its allowance, and two that take turns to time a rotation."""
    stations, ttrt = range(1, n + 1), 50 * n
    twin = Twin("fddi", "extend", *(f"{event}{i}" for event in ("take", "release") for i in stations))
    twin.process("Ring", "t")
    for i in stations:
        twin.location(f"to{i}", invariant="t<=0", **({"initial": ""} if i == 1 else {}))
        twin.location(f"at{i}")
    for i in stations:
        twin.edge(f"to{i}", f"at{i}", f"take{i}")
        twin.edge(f"at{i}", f"to{i % n + 1}", f"release{i}", do="t=0")
    for i in stations:
        x, holds = f"x{i}", f"holds{i}"
        turns = (("odd", "even", f"y{i}", f"z{i}"), ("even", "odd", f"z{i}", f"y{i}"))
        twin.process(f"Station{i}", x, f"y{i}", f"z{i}")
        for turn, _, old, _ in turns:
            twin.location(f"idle_{turn}", **({"initial": ""} if turn == "odd" else {}))
            twin.location(f"late_{turn}", invariant=f"{x}<={allowance}", labels=holds)
            twin.location(f"early_{turn}", invariant=f"{x}<={allowance}", labels=holds)
            twin.location(f"extra_{turn}", invariant=f"{old}<={ttrt + allowance}", labels=holds)
        for turn, following, old, new in turns:
            reset, spent = f"{x}=0;{new}=0", f"{x}>={allowance}"
            twin.edge(f"idle_{turn}", f"late_{turn}", f"take{i}", provided=f"{old}>={ttrt}", do=reset)
            twin.edge(f"idle_{turn}", f"early_{turn}", f"take{i}", provided=f"{old}<{ttrt}", do=reset)
            twin.edge(f"late_{turn}", f"idle_{following}", f"release{i}", provided=spent)
            twin.edge(f"early_{turn}", f"extra_{turn}", "extend", provided=spent)
            twin.edge(f"extra_{turn}", f"idle_{following}", f"release{i}")
        twin.sync(f"Ring@take{i}", f"Station{i}@take{i}")
        twin.sync(f"Ring@release{i}", f"Station{i}@release{i}")
    return twin.text()


MODELS: dict[str, Model] = {
    "fischer": Model(ROOT / "benches/models/fischer.csp", "assert", {"N": 9}, fischer(9), "inside1,inside2", "bfs"),
    "csma-cd": Model(ROOT / "specs/csma-cd.csp", "assert SAFE [TW= SYSTEM", {"N": 9}, csma_cd(9), "fooled", "bfs"),
    "train-gate": Model(
        ROOT / "specs/train-gate.csp", "assert SAFE [TW= SYSTEM", {"N": 8}, train_gate(8), "crossing1,crossing2", "bfs"
    ),
    "fddi": Model(ROOT / "specs/fddi.csp", "assert EXCLUSIVE [TW= SYSTEM", {"N": 24}, fddi(24), "holds1,holds2", "dfs"),
}

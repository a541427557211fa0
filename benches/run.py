#!/usr/bin/env python3
"""Times tcsp beside its peers and against itself, and prints a table of ratios with their targets.

Every ratio compares two measurements of the same run. tcsp is timed as a whole process. The exit status is 1 if a
target is missed.
"""

import argparse
import json
import os
import re
import statistics
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path

import editor
import liveness
import murphi
import promela
import scripts
import storm
import tchecker
import workers

BENCHES = Path(__file__).resolve().parent
SPIN_FLAGS = "-O2 -w -DNOREDUCE -DNOFAIR -DNOBOUNDCHECK -DMURMUR -DMEMLIM=12000"
RUMUR_FLAGS = (
    "--threads 1 --symmetry-reduction heuristic --deadlock-detection off --counterexample-trace off"
    " --scalarset-schedules off"
)
UNTIMED = {
    "phils": (10, 5_878_784, "bfs"),
    "scheduler": (18, 7_077_888, "bfs"),
    "solitaire": (7, 8_630_240, "dfs"),
    "hanoi": (14, 4_782_969, "bfs"),
    "chain": (14, 4_782_969, "bfs"),
    "filter": (5, 9_815_359, "dfs"),
    "ledger": (12, 1_028_096, "bfs"),
}
"""For each model: N, its number of states, and SPIN's faster search order."""


@dataclass(frozen=True)
class Run:
    seconds: float
    mebibytes: float
    output: str

    def text(self, name: str) -> str:
        return str(json.loads(self.output)["results"][0][name])

    def figure(self, name: str) -> int:
        return int(self.text(name))

    def require_same_search(self, other: "Run") -> None:
        if any(self.figure(name) != other.figure(name) for name in ("visited_states", "visited_transitions")):
            raise RuntimeError(f"two searches differ:\n{self.output}\n{other.output}")

    def per_state(self) -> float:
        return self.seconds / self.figure("visited_states")


def measure(command: Sequence[object], folder: Path | None = None) -> Run:
    start = time.perf_counter()
    with subprocess.Popen([str(word) for word in command], cwd=folder, stdout=subprocess.PIPE, text=True) as child:
        output = child.stdout.read() if child.stdout else ""
        _, status, usage = os.wait4(child.pid, 0)
    if status != 0:
        raise RuntimeError(f"{command} ended with wait status {status}:\n{output}")
    return Run(time.perf_counter() - start, usage.ru_maxrss / 1024, output)


def in_turns(*checks: Callable[[], Run], rounds: int = 9) -> list[Run]:
    """The fastest run of each check. They take turns, so that a slow spell of the machine falls on all."""
    turns = [[check() for check in checks] for _ in range(rounds)]
    return [min(runs, key=lambda run: run.seconds) for runs in zip(*turns, strict=True)]


class Bench:
    def __init__(self, tcsp: Path, folder: Path, edited: Path | None) -> None:
        self.tcsp, self.folder, self.edited, self.missed = tcsp, folder, edited, 0

    def check(
        self, *arguments: object, threads: int = 1, repeats: int = 1, symmetry: str = "off", engine: str = "discrete"
    ) -> Run:
        """The fastest of some runs. All assertions must hold. Unless told otherwise, it lists every state."""
        options = ["--format", "json", "--threads", threads, "--symmetry", symmetry, "--engine", engine]
        runs = (measure([self.tcsp, "check", *arguments, *options]) for _ in range(repeats))
        return min(runs, key=lambda run: run.seconds)

    def model(self, name: str, n: int, *, symmetry: str = "auto", engine: str = "auto", repeats: int = 1) -> Run:
        """A model of size `n`, with the default options unless told otherwise."""
        path = BENCHES / f"models/{name}.csp"
        return self.check(path, "-D", f"N={n}", symmetry=symmetry, engine=engine, repeats=repeats)

    def script(self, text: str) -> Path:
        path = self.folder / "script.csp"
        path.write_text(text)
        return path

    def row(self, name: str, figures: str, ratio: float, least: float | None = None, most: float | None = None) -> None:
        met = (least is None or ratio >= least) and (most is None or ratio <= most)
        target = f"≥ {least}" if least is not None else f"≤ {most}" if most is not None else ""
        self.missed += not met
        print(f"| {name} | {figures} | {ratio:.2f} | {target}{'' if met else ', MISSED'} |", flush=True)

    def run_spin(self, program: str, states: int, flags: str, options: str) -> Run:
        """Generating and compiling the verifier is not timed."""
        (self.folder / "model.pml").write_text(program)
        measure(["spin", "-o2", "-a", "model.pml"], self.folder)
        measure(["gcc", *SPIN_FLAGS.split(), *flags.split(), "-o", "pan", "pan.c"], self.folder)
        run = measure(["./pan", "-n", *options.split(), f"-w{states.bit_length() + 1}"], self.folder)
        stored = re.search(r"(\S+) states, stored", run.output)
        if not stored or float(stored[1]) != states or "errors: 0" not in run.output or "too small" in run.output:
            raise RuntimeError(f"SPIN did not search the same graph of {states} states:\n{run.output}")
        return run

    def spin(self) -> None:
        ratios = []
        for name, (n, states, order) in UNTIMED.items():
            flags = "-DSAFETY -DNOCOMP" + " -DBFS" * (order == "bfs")
            peer = self.run_spin(promela.TWINS[name](n).program(), states, flags, "-m3000000")
            one, two = (self.check(BENCHES / f"models/{name}.csp", "-D", f"N={n}", threads=count) for count in (1, 2))
            if one.figure("visited_states") != states:
                raise RuntimeError(f"tcsp did not search the same graph:\n{one.output}")
            figures = f"SPIN {peer.seconds:.1f} s, {peer.mebibytes:.0f} MiB; tcsp {one.seconds:.2f} s"
            figures += f", {one.mebibytes:.0f} MiB; two threads {two.seconds:.2f} s"
            self.row(f"{name}, speed-up", figures, peer.seconds / one.seconds, least=1 if name == "ledger" else 3)
            if name != "ledger":
                ratios.append((peer.seconds / one.seconds, peer.seconds / two.seconds))
        for column, (threads, least) in enumerate((("one thread", 8), ("two threads", 14))):
            mean = statistics.geometric_mean(ratio[column] for ratio in ratios)
            self.row(f"geometric mean, {threads}", "all but ledger", mean, least=least)

    def liveness(self) -> None:
        for name, case in liveness.CASES.items():
            n = UNTIMED[name][0]
            one, two = (
                self.check(self.script(case.script(case.response)), threads=count, repeats=3) for count in (1, 2)
            )
            twin = promela.TWINS[name](n).response(case.trigger, case.answers)
            peer = self.run_spin(twin, one.figure("visited_states"), "-DNOSTUTTER", "-a -E -m6000000")
            figures = f"{one.figure('visited_states'):,} states; SPIN {peer.seconds:.1f} s, {peer.mebibytes:.0f} MiB"
            figures += f"; tcsp {one.seconds:.2f} s, {one.mebibytes:.0f} MiB"
            self.row(f"{name}, a response, speed-up", figures, peer.seconds / one.seconds, least=4)
            self.row(f"{name}, gain from a second thread", f"{two.seconds:.2f} s", one.seconds / two.seconds, least=1.1)
            for kind, formula in case.fair.items():
                fair, both = (
                    self.check(self.script(case.script(formula)), threads=count, repeats=3) for count in (1, 2)
                )
                figures = f"{fair.figure('visited_states'):,} states, {fair.seconds:.2f} s, {fair.mebibytes:.0f} MiB"
                figures += f"; two threads {both.seconds:.2f} s"
                self.row(f"{name}, {kind} against that response", figures, fair.seconds / one.seconds, most=3)

    def zones(self) -> None:
        for name, model in tchecker.MODELS.items():
            peer, own = tchecker.reach(model), self.check(*model.arguments(), engine="auto")
            figures = f"TChecker {peer.seconds:.1f} s, {peer.mebibytes:.0f} MiB"
            figures += f"; tcsp {own.seconds:.2f} s, {own.mebibytes:.0f} MiB"
            self.row(f"{name}, speed-up", figures, peer.seconds / own.seconds, least=5)
            self.row(f"{name}, share of the memory", "", own.mebibytes / peer.mebibytes, most=1)
        fischer = tchecker.MODELS["fischer"].arguments()
        delays = (("-D", f"D={d}", "-D", f"E={d + 1}") for d in (10, 100_003))
        short, long = (self.check(*fischer, *defines, repeats=3, engine="auto") for defines in delays)
        figures = f"{short.seconds:.2f} s and {long.seconds:.2f} s"
        self.row("fischer, delays of 100,003 against 10", figures, long.seconds / short.seconds, most=1.5)

    def run_rumur(self, model: str) -> Run:
        """Generating and compiling the verifier is not timed."""
        (self.folder / "model.m").write_text(model)
        measure(["rumur", *RUMUR_FLAGS.split(), "--output", "verifier.c", "model.m"], self.folder)
        measure(["gcc", "-std=c11", "-O3", "-march=native", "-mcx16", "verifier.c", "-o", "verifier"], self.folder)
        return measure(["./verifier"], self.folder)

    def symmetry(self) -> None:
        for name, orbits in (("mcs", 873), ("filter-any", 19_397)):
            states = self.model(name, 4, symmetry="on").figure("visited_states")
            self.row(f"{name} N = 4, states against orbits", f"{states:,} and {orbits:,}", states / orbits, most=1.2)
        peer, own = self.run_rumur(murphi.mcs(7)), self.model("mcs", 7)
        figures = f"Rumur {peer.seconds:.1f} s; tcsp {own.seconds:.2f} s, {own.figure('visited_states'):,} states"
        self.row("mcs N = 7, speed-up", figures, peer.seconds / own.seconds, least=20)
        for name, n, most in (("mcs", 9, 30), ("filter-any", 5, 30), ("fischer", 50, 10), ("fischer", 100, 120)):
            run = self.model(name, n)
            figures = f"{run.figure('visited_states'):,} visited, {run.mebibytes:.0f} MiB"
            self.row(f"{name} N = {n}, seconds", figures, run.seconds, most=most)
        for name in ("phils", "chain", "filter"):
            check = partial(self.model, name, UNTIMED[name][0], engine="discrete")
            auto, off = in_turns(check, partial(check, symmetry="off"))
            figures = f"{auto.seconds:.2f} s and {off.seconds:.2f} s"
            self.row(f"{name}, `auto` against `off`", figures, auto.seconds / off.seconds, most=1.05)

    def diagrams(self) -> None:
        for name, n, most in (("phils", 1000, 5), ("scheduler", 200, 5), ("hanoi", 100, 5), ("phils", 10_000, 60)):
            run = self.model(name, n)
            figures = f"{len(run.text('represented_states')):,} digits of states, {run.mebibytes:.0f} MiB"
            self.row(f"{name} N = {n:,}, seconds", figures, run.seconds, most=most)
        alike = scripts.philosophers(300, "not TABLE :[deadlock free [F]]", symmetric=True)
        run = self.check(self.script(alike), symmetry="auto", engine="auto")
        self.row("deadlock of 300 philosophers, seconds", f"{run.mebibytes:.0f} MiB", run.seconds, most=10)
        for name, twin in storm.TWINS.items():
            (self.folder / "twin.prism").write_text(twin(50))
            seconds, states = measure(storm.command(self.folder / "twin.prism")).output.split()[-2:]
            own, alone = self.model(name, 50, repeats=3), self.model(name, 50, engine="diagrams", repeats=3)
            if own.figure("represented_states") < 2**63 and int(states) != own.figure("represented_states"):
                raise RuntimeError(f"Storm did not build the same states: it has {states}")
            figures = f"Storm {float(seconds):.1f} s; tcsp {own.seconds:.2f} s, diagrams alone {alone.seconds:.3f} s"
            self.row(f"{name} N = 50, speed-up", figures, float(seconds) / own.seconds, least=10)
        for name in ("solitaire", "filter"):
            check = partial(self.model, name, UNTIMED[name][0])
            auto, listed = in_turns(check, partial(check, engine="discrete"))
            figures = f"{auto.seconds:.2f} s, {auto.mebibytes:.0f} MiB"
            figures += f" and {listed.seconds:.2f} s, {listed.mebibytes:.0f} MiB"
            cost = max(auto.seconds / listed.seconds, auto.mebibytes / listed.mebibytes)
            self.row(f"{name}, `auto` against `discrete`, time or memory", figures, cost, most=1.25)

    def timed(self) -> None:
        for name, unit in (("alarm", "U"), ("can", "U"), ("bounded-retransmission", "TD")):
            spec = BENCHES.parent / f"specs/{name}.csp"
            short, long = (
                self.check(spec, "-D", f"{unit}={size}", repeats=3, engine="auto") for size in (10**3, 10**9)
            )
            figures = f"{short.seconds:.2f} s and {long.seconds:.2f} s"
            self.row(f"`{name}.csp`, {unit} of 10^9 against 1,000", figures, long.seconds / short.seconds, most=2)

    def memory(self) -> None:
        def bytes_a_state(name: str, run: Run, most: int) -> Run:
            states = run.figure("visited_states")
            figures = f"{states:,} states, {run.mebibytes:.0f} MiB, {run.seconds:.1f} s"
            self.row(f"{name}, bytes a state", figures, run.mebibytes * 2**20 / states, most=most)
            return run

        def phils(n: int, threads: int) -> Run:
            run = self.check(BENCHES / "models/phils.csp", "-D", f"N={n}", threads=threads)
            return bytes_a_state(f"phils N = {n}, {'one thread' if threads == 1 else 'two threads'}", run, 12)

        _, eleven, _, twelve = (phils(n, threads) for n in (11, 12) for threads in (1, 2))
        for name, most in (("over 128 bits", 16), ("[FD=, with a loop to look for", 12)):
            text, _ = scripts.variations(11)[name]
            bytes_a_state(f"`{name}`, N = 11, two threads", self.check(self.script(text), threads=2), most)
        slow, fast = (run.figure("visited_transitions") / run.seconds / 1e6 for run in (twelve, eleven))
        self.row("N = 12 against 11, rate", f"{slow:.0f} and {fast:.0f} million transitions/s", slow / fast, least=0.6)

    def disk(self) -> None:
        for name, n, limit in (("phils", 12, 200), ("scheduler", 21, 100), ("hanoi", 16, 100)):
            check = partial(self.check, BENCHES / f"models/{name}.csp", "-D", f"N={n}", threads=2)
            whole, spilled = check(), check("--max-memory", f"{limit}M", "--disk", self.folder)
            whole.require_same_search(spilled)
            figures = (
                f"{whole.figure('visited_states'):,} states; in memory {whole.seconds:.1f} s, {whole.mebibytes:.0f} MiB"
            )
            figures += f"; on disk {spilled.seconds:.1f} s, {spilled.mebibytes:.0f} MiB of {limit}"
            least = 0.33 if name == "phils" else None
            self.row(
                f"{name} N = {n}, rate on disk against memory", figures, whole.seconds / spilled.seconds, least=least
            )

    def shared(self, check: Callable[..., Run], processes: int) -> Run:
        """With the memory of the largest process."""
        with workers.start(self.tcsp, processes - 1) as started:
            run = check("--workers", ",".join(worker.address for worker in started))
            return replace(run, mebibytes=max(run.mebibytes, *(worker.peak_mebibytes() for worker in started)))

    def cluster(self) -> None:
        gains = []
        sizes = [(name, n) for name, (n, _, _) in UNTIMED.items() if name != "ledger"]
        for name, n in (*sizes, ("phils", 12)):
            check = partial(self.check, BENCHES / f"models/{name}.csp", "-D", f"N={n}")
            one, two = in_turns(check, partial(self.shared, check, 2), rounds=3 if (name, n) in sizes else 1)
            before, eight = workers.loopback_bytes(), self.shared(check, 8)
            sent = (workers.loopback_bytes() - before) / eight.figure("visited_transitions")
            one.require_same_search(two)
            one.require_same_search(eight)
            each = 2e9 * two.seconds / two.figure("visited_transitions")
            figures = f"{one.seconds:.2f} s and {two.seconds:.2f} s, or {each:.0f} ns of a core a transition"
            figures += f"; eight processes send {sent:.1f} bytes for each"
            self.row(f"{name} N = {n}, gain from a second process", figures, one.seconds / two.seconds)
            figures = f"{one.mebibytes:.0f} MiB and {two.mebibytes:.0f} MiB"
            self.row(f"{name} N = {n}, share of the memory", figures, two.mebibytes / one.mebibytes, most=0.6)
            gains.append(one.seconds / two.seconds)
        self.row(
            "geometric mean of the gains", "the first six", statistics.geometric_mean(gains[: len(sizes)]), least=1.5
        )

    def cliffs(self) -> None:
        costs = {}
        for name, (text, base) in scripts.variations(9).items():
            costs[name] = [self.check(self.script(text), threads=count, repeats=3).per_state() for count in (1, 2)]
            if base:
                one, two = (own / plain for own, plain in zip(costs[name], costs[base], strict=True))
                figures = f"{one:.2f} on one thread, {two:.2f} on two"
                self.row(f"`{name}` against `{base}`, time a state", figures, max(one, two), most=2)

    def scaling(self) -> None:
        for name, (family, size) in scripts.FAMILIES.items():
            small, large = (self.check(self.script(family(n)), repeats=3, engine="auto") for n in (size // 10, size))
            figures = f"{size:,}: {large.seconds:.3f} s, {large.mebibytes:.0f} MiB"
            growth = max(large.seconds / small.seconds, large.mebibytes / small.mebibytes)
            self.row(f"ten times the {name}, time or memory", figures, growth, most=15)
        idle = min(measure([self.tcsp, "--version"]).seconds for _ in range(30))
        small = self.check(self.script(scripts.SMALL), threads=2, repeats=30, engine="auto")
        figures = f"{small.seconds * 1e3:.1f} ms and {idle * 1e3:.1f} ms"
        self.row("a small script against `--version`", figures, small.seconds / idle, most=10)

    def shapes(self) -> None:
        plain = self.check(self.script(scripts.variations(9)["plain"][0]), repeats=3)
        for name, text in scripts.SHAPES.items():
            run = self.check(self.script(text), repeats=3)
            figures = f"{run.figure('visited_states'):,} states, {run.seconds:.2f} s, {run.mebibytes:.0f} MiB"
            self.row(f"{name}, time a state against `plain`", figures, run.per_state() / plain.per_state())

    def hints(self) -> None:
        for name, (text, hint) in scripts.HINTS.items():
            plain, hinted = (self.check(self.script(text.replace("HINT", word)), repeats=3) for word in ("", hint))
            figures = f"{hinted.seconds:.2f} s with it, {plain.seconds:.2f} s without"
            self.row(name, figures, hinted.seconds / plain.seconds, most=3)

    def reduction(self) -> None:
        assertion = "not TABLE :[deadlock free] :[partial order reduce]"
        texts = (scripts.philosophers(n, assertion, symmetric=True) for n in (100, 1000))
        few, many = (self.check(self.script(text), repeats=3) for text in texts)
        figures = f"{few.seconds:.3f} s and {many.seconds:.2f} s"
        self.row("deadlock of 1,000 philosophers against 100", figures, many.seconds / few.seconds, most=100)

    def editor(self) -> None:
        for name, delays in editor.delays(self.tcsp, self.edited or self.script(editor.generated())).items():
            elapsed, processor = [delay.elapsed * 1e3 for delay in delays], [delay.processor * 1e3 for delay in delays]
            figures = f"slowest of {len(delays)}: {max(elapsed):.0f} ms; CPU {statistics.median(processor):.0f} ms"
            self.row(f"a change with {name}, median ms to diagnostics", figures, statistics.median(elapsed), most=200)

    def bisimulation(self) -> None:
        print(flush=True)
        manifest = BENCHES / "bisimulation/Cargo.toml"
        self.missed += subprocess.run(["cargo", "run", "-q", "--release", "--manifest-path", manifest]).returncode != 0


PARTS: dict[str, Callable[[Bench], None]] = {
    part.__name__: part
    for part in (
        Bench.spin,
        Bench.liveness,
        Bench.zones,
        Bench.symmetry,
        Bench.diagrams,
        Bench.timed,
        Bench.memory,
        Bench.disk,
        Bench.cluster,
        Bench.cliffs,
        Bench.scaling,
        Bench.shapes,
        Bench.hints,
        Bench.reduction,
        Bench.editor,
        Bench.bisimulation,
    )
}


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("parts", nargs="*", metavar="PART", help=f"some of {', '.join(PARTS)}; by default all")
    parser.add_argument("--tcsp", type=Path, default=BENCHES.parent / "target/release/tcsp", help="the binary to time")
    parser.add_argument("--script", type=Path, help="the script that `editor` types into; by default a generated one")
    arguments = parser.parse_args()
    if unknown := set(arguments.parts) - set(PARTS):
        parser.error(f"no such part: {', '.join(sorted(unknown))}")
    print("| Measure | Figures | Ratio | Target |\n|---|---|---|---|")
    with tempfile.TemporaryDirectory() as folder:
        bench = Bench(arguments.tcsp.resolve(), Path(folder), arguments.script)
        for name in arguments.parts or PARTS:
            PARTS[name](bench)
    return int(bench.missed > 0)


if __name__ == "__main__":
    sys.exit(main())

"""PRISM twins of two benchmark models, and the command that has Storm build their states as decision diagrams.

A twin has one module for each component, in a good order that was chosen for it. Storm is reached through the
`stormpy` package, in the Python that the variable STORM_PYTHON names.
"""

import os
from collections.abc import Callable, Iterable
from pathlib import Path

CALL = """
import sys, time, stormpy
environment = stormpy.Environment()
environment.dd().sylvan().number_of_threads = 1
environment.dd().sylvan().maximal_memory = 2048
start = time.perf_counter()
model = stormpy.build_symbolic_model(stormpy.parse_prism_program(sys.argv[1]), environment=environment)
print(time.perf_counter() - start, model.nr_states)
"""

Edge = tuple[int, str, int]


def module(name: str, initial: int, edges: Iterable[Edge]) -> str:
    listed = list(edges)
    greatest = max(max(source, target) for source, _, target in listed)
    commands = "".join(f"  [{event}] {name}={source} -> ({name}'={target});\n" for source, event, target in listed)
    return f"module m_{name}\n  {name} : [0..{greatest}] init {initial};\n{commands}endmodule\n"


def cycle(events: list[str]) -> list[Edge]:
    return [(place, event, (place + 1) % len(events)) for place, event in enumerate(events)]


def phils(n: int) -> str:
    text = "mdp\n"
    for i in range(n):
        users = list(enumerate((i, (i - 1) % n), 1))
        taken = [edge for held, user in users for edge in ((0, f"up_{user}_{i}", held), (held, f"down_{user}_{i}", 0))]
        a, b = (1, 0) if i == 0 else (i, (i + 1) % n)
        meal = [f"think_{i}", f"up_{i}_{a}", f"up_{i}_{b}", f"eat_{i}", f"down_{i}_{b}", f"down_{i}_{a}"]
        text += module(f"fork{i}", 0, taken) + module(f"phil{i}", 0, cycle(meal))
    return text


def scheduler(n: int) -> str:
    text = "mdp\n"
    for i in range(n):
        give, finish = f"token_{(i + 1) % n}", f"finish_{i}"
        edges = [*cycle([f"token_{i}", f"start_{i}", give, finish]), (2, finish, 4), (4, give, 0)]
        text += module(f"task{i}", int(i == 0), edges)
    # A start out of turn leads to state n. With a monitor that blocked it instead, Storm would run out of memory.
    turns = [(turn, f"start_{i}", (i + 1) % n if turn == i else n) for i in range(n) for turn in range(n)]
    return text + module("turn", 0, turns)


TWINS: dict[str, Callable[[int], str]] = {"phils": phils, "scheduler": scheduler}


def command(twin: Path) -> list[object]:
    """It prints the seconds that Storm took, and its count of states, which has only 64 bits."""
    return [os.environ["STORM_PYTHON"], "-c", CALL, twin]

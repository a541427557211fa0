"""Claims in LTL about two of the models. All of them hold, so that every state is searched."""

from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path


@dataclass(frozen=True)
class Case:
    model: str
    process: str
    response: str
    """It needs no fairness."""
    trigger: int
    answers: Callable[[int], bool]
    """Its two sides, by the numbers of the steps of the Promela twin."""
    fair: dict[str, str]
    """Responses that hold only with fairness for each process."""

    def script(self, formula: str) -> str:
        definitions, _ = (Path(__file__).parent / f"models/{self.model}.csp").read_text().split("assert ")
        return f'{definitions}assert {self.process} |= LTL: "{formula}"\n'


PHILOSOPHERS = "{ {| think.i, up.i, eat.i, down.i |} | i <- Seat }"
CLIMBERS = "{ {| setLevel.p, getLevel.p, setVictim.p, getVictim.p, enter.p, leave.p |} | p <- Pid }"

CASES = {
    "phils": Case(
        model="phils",
        process="TABLE",
        response="G ([think.1] => F [eat])",
        trigger=6,
        answers=lambda step: step % 6 == 3,
        fair={
            "weak fairness": f"WF({PHILOSOPHERS}) => G ([think.1] => F [{{up.1.1, up.0.1, up.9.0}}])",
            "strong fairness": f"SF({PHILOSOPHERS}) => G ([think.1] => F [eat.1])",
        },
    ),
    "filter": Case(
        model="filter",
        process="(||| p : Pid @ CLIMB(p, 1)) [| Shared |] MEMORY",
        response="G ([setVictim.0] => F [{| enter, getVictim |}])",
        trigger=1,
        answers=lambda step: step % 8 in (4, 5),
        fair={"weak fairness": f"WF({CLIMBERS}) => G ([setLevel.0.1] => F [enter.0])"},
    ),
}

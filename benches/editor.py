"""Types into a script through `tcsp lsp`, and times the errors that come back."""

import json
import subprocess
import time
from dataclasses import dataclass
from pathlib import Path
from typing import Any

CHANGES = {
    "a syntax error": "Probe__ = (STOP [] ",
    "an unknown name": "Probe__ = Nowhere__",
    "a type error": "Probe__ = 1 + STOP",
    "no error": "Probe__ = STOP",
}
"""What is typed on a new last line. A syntax error costs most there, since all before it is parsed twice."""
ROUNDS = 15


@dataclass(frozen=True)
class Delay:
    """From sending a change to having its diagnostics, in seconds."""

    elapsed: float
    processor: float
    """What the server itself used, which a busy machine affects less."""


def generated(modules: int = 1500) -> str:
    """About a megabyte of state machines, each in a module, as a tool would write them."""
    machine = """
module Machine_{n}
    datatype Mode = Idle | Busy.Level | Failed
    channel begin_operation, end_operation : Level
    channel read_variable, write_variable : Mode
    Memory(mode) = read_variable!mode -> Memory(mode) [] write_variable?next -> Memory(next)
    Step(level) = let
            raised = (level + {n}) % 4
            Enter = begin_operation.level -> write_variable.Busy.raised -> Leave
            Leave = read_variable?mode -> (mode != Failed & end_operation!raised -> SKIP)
        within Enter ; signal.raised -> Step(raised)
exports
    Behaviour = Step(0) [| {{| read_variable, write_variable |}} |] Memory(Idle)
endmodule
"""
    heading = "nametype Level = {0..3}\nchannel signal : Level\n"
    return heading + "".join(machine.format(n=n) for n in range(modules))


class Session:
    """A server with one script open."""

    def __init__(self, server: "subprocess.Popen[bytes]", script: Path) -> None:
        assert server.stdin and server.stdout
        self.pid, self.input, self.output = server.pid, server.stdin, server.stdout
        self.uri, self.version = script.as_uri(), 0
        text = script.read_text(errors="replace") + "\n"
        self.line = text.count("\n")
        self.send("initialize", {"capabilities": {}}, id=0)
        self.receive()
        self.send("initialized", {})
        document = {"uri": self.uri, "languageId": "csp", "version": 0, "text": text}
        self.send("textDocument/didOpen", {"textDocument": document})
        if self.has_errors():
            raise RuntimeError(f"{script} has errors of its own")

    def send(self, method: str, params: object, **more: object) -> None:
        body = json.dumps({"jsonrpc": "2.0", "method": method, "params": params, **more}).encode()
        self.input.write(b"Content-Length: %d\r\n\r\n%b" % (len(body), body))
        self.input.flush()

    def receive(self) -> dict[str, Any]:
        length = int(self.output.readline().removeprefix(b"Content-Length:"))
        self.output.readline()
        return dict(json.loads(self.output.read(length)))

    def has_errors(self) -> bool:
        """Waits for the diagnostics of the present version."""
        while True:
            params = self.receive().get("params", {})
            if (params.get("uri"), params.get("version")) == (self.uri, self.version):
                return any(each["severity"] == 1 for each in params["diagnostics"])

    def processor_time(self) -> float:
        return (
            sum(int(path.read_text().split()[0]) for path in Path(f"/proc/{self.pid}/task").glob("*/schedstat")) / 1e9
        )

    def type(self, name: str) -> Delay:
        self.version += 1
        line = {"start": {"line": self.line, "character": 0}, "end": {"line": self.line + 1, "character": 0}}
        document, changes = {"uri": self.uri, "version": self.version}, [{"range": line, "text": CHANGES[name]}]
        processor, start = self.processor_time(), time.perf_counter()
        self.send("textDocument/didChange", {"textDocument": document, "contentChanges": changes})
        if self.has_errors() != (name != "no error"):
            raise RuntimeError(f"the diagnostics do not show {name}")
        return Delay(time.perf_counter() - start, self.processor_time() - processor)


def delays(tcsp: Path, script: Path) -> dict[str, list[Delay]]:
    """The changes take turns. The file on disk is left as it is."""
    with subprocess.Popen([tcsp, "lsp"], stdin=subprocess.PIPE, stdout=subprocess.PIPE) as server:
        session = Session(server, script.resolve())
        rounds = [{name: session.type(name) for name in CHANGES} for _ in range(ROUNDS)]
    return {name: [each[name] for each in rounds] for name in CHANGES}

"""The Murphi twin of models/mcs.csp, with a scalarset. Without symmetry reduction it has exactly the same states."""


def rules(parameters: str, steps: list[tuple[str, str]]) -> str:
    body = "".join(f"  rule {guard} ==> begin {effect} end;\n" for guard, effect in steps)
    return f"ruleset {parameters} do\n{body}end;\n"


def mcs(n: int) -> str:
    steps = [
        ("t[p].at = Reset", "undefine t[p].next; t[p].at := Swap;"),
        ("t[p].at = Swap & isundefined(tail)", "tail := p; t[p].at := Enter;"),
        ("t[p].at = Swap & !isundefined(tail)", "t[p].other := tail; tail := p; t[p].at := Arm;"),
        ("t[p].at = Arm", "t[p].waits := true; t[p].at := Link;"),
        ("t[p].at = Link", "t[t[p].other].next := p; undefine t[p].other; t[p].at := Wait;"),
        ("t[p].at = Wait & !t[p].waits", "t[p].at := Enter;"),
        ("t[p].at = Enter", "assert forall q : Pid do t[q].at != Leave end; t[p].at := Leave;"),
        ("t[p].at = Leave", "t[p].at := Read;"),
        ("t[p].at = Read & isundefined(t[p].next)", "t[p].at := Release;"),
        ("(t[p].at = Read | t[p].at = Late) & !isundefined(t[p].next)", "t[p].other := t[p].next; t[p].at := Pass;"),
        ("t[p].at = Release", "if tail = p then undefine tail; t[p].at := Reset; else t[p].at := Late; end;"),
        ("t[p].at = Pass", "t[t[p].other].waits := false; undefine t[p].other; t[p].at := Reset;"),
    ]
    return f"""type Pid : scalarset({n});
  Place : enum {{Reset, Swap, Arm, Link, Wait, Enter, Leave, Read, Release, Late, Pass}};
var t : array [Pid] of record at : Place; waits : boolean; other : Pid; next : Pid; end;
  tail : Pid;
startstate begin for p : Pid do t[p].at := Reset; t[p].waits := false; end; end;
{rules("p : Pid", steps)}"""

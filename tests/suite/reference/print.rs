//! Scripts as CSP_M, with every operand in brackets.

use std::fmt::{Display, Formatter, Result};

use super::data::{Domain, Event, Events, FIELD_SIZE, Function, Relation, Stem, Value, Variable};
use super::syntax::{Assertion, Claim, Definition, Field, Module, Operator, Prefix, Priority, Process, Script, Tock};

const DECLARATIONS: &str = "\
datatype Boxed = Box.V
channel a, b, c
channel d, e : V
channel k : Boxed
channel p : V.V
transparent sbisim, dbisim, wbisim, tau_loop_factor, diamond, normal, explicate, lazyenumerate, lazynorm, model_compress
external prioritise, prioritisepo, chase, deter, loop, trace_watchdog, failure_watchdog";

fn list<T: Display>(items: impl IntoIterator<Item = T>) -> String {
    items.into_iter().map(|item| item.to_string()).collect::<Vec<_>>().join(", ")
}

fn applied<T: Display>(name: usize, arguments: &[T]) -> String {
    if arguments.is_empty() { format!("P{name}") } else { format!("P{name}({})", list(arguments)) }
}

impl Display for Script {
    fn fmt(&self, f: &mut Formatter) -> Result {
        writeln!(f, "V = {{0..{}}}\n{DECLARATIONS}", FIELD_SIZE - 1)?;
        let tock = self.module.map_or(Tock::Outside, |module| module.tock);
        if let Some([first, others]) = self.event_times {
            writeln!(f, "taken(event) = if event == a then {first} else {others}")?;
            if tock != Tock::Inside {
                writeln!(f, "channel tock")?;
            }
        }
        match self.module {
            Some(module) => self.write_module(f, module)?,
            None => self.write_definitions(f)?,
        }
        let own_tock = if tock == Tock::Outside { "tock" } else { "M::tock" };
        self.assertions.iter().try_for_each(|it| writeln!(f, "{}", it.to_string().replace("tock", own_tock)))
    }
}

impl Script {
    fn used_definitions(&self) -> impl Iterator<Item = (String, &Process)> {
        self.named_by(self.sides()).into_iter().map(|name| {
            let Definition { parameters, body } = &self.definitions[name];
            (applied(name, parameters), body)
        })
    }

    fn write_definitions(&self, f: &mut Formatter) -> Result {
        self.used_definitions().try_for_each(|(head, body)| {
            let (open, close) = if body.in_section { ("Timed(taken) { ", " }") } else { ("", "") };
            writeln!(f, "{open}{head} = {body}{close}")
        })
    }

    /// The module is `M`, and each of its definitions has the same name outside.
    fn write_module(&self, f: &mut Formatter, module: Module) -> Result {
        writeln!(f, "module {}\nexports", if module.is_instance { "Template(n)" } else { "M" })?;
        if module.tock != Tock::Outside {
            writeln!(f, "channel tock")?;
        }
        self.write_definitions(f)?;
        writeln!(f, "endmodule")?;
        if module.is_instance {
            writeln!(f, "instance M = Template(0)")?;
        }
        self.used_definitions().try_for_each(|(head, _)| writeln!(f, "{head} = M::{head}"))
    }
}

impl Display for Assertion {
    fn fmt(&self, f: &mut Formatter) -> Result {
        write!(f, "assert {}{} ", if self.negated { "not " } else { "" }, self.sides[0])?;
        match &self.claim {
            Claim::Refines(model) => write!(f, "[{model:?}= {}", self.sides[1]),
            Claim::DeadlockFree(model) => write!(f, ":[deadlock free [{model:?}]]"),
            Claim::DivergenceFree => write!(f, ":[divergence free]"),
            Claim::Deterministic(model) => write!(f, ":[deterministic [{model:?}]]"),
            Claim::HasTrace(Some(model), trace) => write!(f, ":[has trace [{model:?}]]: <{}>", list(trace)),
            Claim::HasTrace(None, trace) => write!(f, ":[has trace]: <{}>", list(trace)),
            Claim::Ltl(ltl) => write!(f, "|= LTL: \"{ltl}\""),
            Claim::TimelockFree => write!(f, ":[timelock free]"),
            Claim::ZenoFree => write!(f, ":[zeno free]"),
            Claim::BoundedResponse(from, to, None) => write!(f, ":[bounded response]: ({from}, {to})"),
            Claim::BoundedResponse(from, to, Some(bound)) => write!(f, ":[bounded response]: ({from}, {to}, {bound})"),
        }?;
        if self.partial_order {
            write!(f, " :[partial order reduce]")?;
        }
        self.tau_priority.iter().try_for_each(|set| write!(f, " :[tau priority over]: {set}"))
    }
}

impl Display for Process {
    fn fmt(&self, f: &mut Formatter) -> Result {
        use Operator::*;
        match (&self.operator, &self.operands[..]) {
            (Stop, []) => write!(f, "STOP"),
            (Skip, []) => write!(f, "SKIP"),
            (Div, []) => write!(f, "DIV"),
            (Timestop, []) => write!(f, "TIMESTOP"),
            (Run(set), []) => write!(f, "RUN({set})"),
            (Chaos(set), []) => write!(f, "CHAOS({set})"),
            (Wait(delay), []) => write!(f, "WAIT({delay})"),
            (WaitBetween(low, high), []) => write!(f, "WAIT_BETWEEN({low}, {high})"),
            (Call(name, arguments), []) => write!(f, "{}", applied(*name, arguments)),
            (Prefix(prefix), [p]) => write!(f, "({prefix} {p})"),
            (Guard(condition), [p]) => write!(f, "({condition} & {p})"),
            (Let(variable, value), [p]) => write!(f, "(let {variable} = {value} within {p})"),
            (Replicated(variable, domain, operator), [p]) => write!(f, "({} {p})", binder(*variable, domain, operator)),
            (Hide(set), [p]) => write!(f, "({p} \\ {set})"),
            (Project(set), [p]) => write!(f, "({p} |\\ {set})"),
            (Rename(relation), [p]) => write!(f, "({p} [[ {} ]])", pairs(relation, "<-")),
            (Prioritise(Priority::Levels(levels)), [p]) => write!(f, "prioritise({p}, <{}>)", list(levels)),
            (Prioritise(Priority::Order { events, above, maximal }), [p]) => {
                let above = list(above.iter().map(|(high, low)| format!("({high}, {low})")));
                write!(f, "prioritisepo({p}, {{{}}}, {{{above}}}, {{{}}})", list(events), list(maximal))
            }
            (Prioritise(Priority::Timed), [p]) => write!(f, "timed_priority({p})"),
            (Urgent(set), [p]) => write!(f, "URGENT({set}, {p})"),
            (Compress(function), [p]) => write!(f, "{function}({p})"),
            (Chase, [p]) => write!(f, "chase({p})"),
            (If(condition), [p, q]) => write!(f, "(if {condition} then {p} else {q})"),
            (operator, [p, q]) => write!(f, "({p} {} {q})", symbol(operator)),
            _ => unreachable!("{self:?} cannot be written"),
        }
    }
}

fn symbol(operator: &Operator) -> String {
    use Operator::*;
    match operator {
        InternalChoice => "|~|".into(),
        ExternalChoice(None) => "[]".into(),
        ExternalChoice(Some(set)) => format!("[+ {set} +]"),
        Sequence => ";".into(),
        Interrupt(None) => "/\\".into(),
        Interrupt(Some(set)) => format!("/+ {set} +\\"),
        Exception(set) => format!("[| {set} |>"),
        SlidingChoice => "[>".into(),
        Timeout(delay) => format!("[>{{{delay}}}"),
        TimedInterrupt(delay) => format!("/\\{{{delay}}}"),
        Parallel(None) => "|||".into(),
        Parallel(Some(set)) => format!("[| {set} |]"),
        Alphabetised(left, right) => format!("[ {left} || {right} ]"),
        Link(relation) => format!("[ {} ]", pairs(relation, "<->")),
        _ => unreachable!("{operator:?} is not binary"),
    }
}

fn binder(variable: Variable, domain: &Domain, operator: &Operator) -> String {
    match (operator, domain) {
        (Operator::Alphabetised(alphabet, _), _) => format!("|| {variable} : {domain} @ [ {alphabet} ]"),
        (Operator::Sequence | Operator::Link(_), _) => format!("{} {variable} : seq({domain}) @", symbol(operator)),
        _ => format!("{} {variable} : {domain} @", symbol(operator)),
    }
}

fn pairs(relation: &Relation, arrow: &str) -> String {
    list(relation.0.iter().map(|(from, to)| format!("{from} {arrow} {to}")))
}

impl Display for Prefix {
    fn fmt(&self, f: &mut Formatter) -> Result {
        write!(f, "{}", self.channel.name())?;
        self.fields.iter().try_for_each(|field| write!(f, "{field}"))?;
        self.elapsed.iter().try_for_each(|(variable, _)| write!(f, "@{variable}"))?;
        write!(f, " ->")?;
        self.delay.iter().try_for_each(|delay| write!(f, "{{{delay}}}"))
    }
}

impl Display for Field {
    fn fmt(&self, f: &mut Formatter) -> Result {
        match self {
            Field::Dot(value) => write!(f, ".{value}"),
            Field::Output(value) => write!(f, "!{value}"),
            Field::Input(variable, None) => write!(f, "?{variable}"),
            Field::Input(variable, Some(domain)) => write!(f, "?{variable}:{domain}"),
            Field::FurtherInput(variable) => write!(f, ".{variable}"),
            Field::Pattern(Some(number)) => write!(f, "?{number}"),
            Field::Pattern(None) => write!(f, "?_"),
            Field::Choose(variable, None) => write!(f, "${variable}"),
            Field::Choose(variable, Some(domain)) => write!(f, "${variable}:{domain}"),
        }
    }
}

impl Display for Events {
    fn fmt(&self, f: &mut Formatter) -> Result {
        match self {
            Events::All => write!(f, "Events"),
            Events::Beginning(stems) if stems.iter().all(|stem| stem.missing() == 0) => {
                write!(f, "{{{}}}", list(stems))
            }
            Events::Beginning(stems) => write!(f, "{{| {} |}}", list(stems)),
            Events::Union(sets) => write!(f, "union({}, {})", sets[0], sets[1]),
            Events::Difference(sets) => write!(f, "diff({}, {})", sets[0], sets[1]),
        }
    }
}

impl Display for Stem {
    fn fmt(&self, f: &mut Formatter) -> Result {
        write!(f, "{}", self.channel.name())?;
        self.fields.iter().try_for_each(|field| write!(f, ".{field}"))
    }
}

impl Display for Event {
    fn fmt(&self, f: &mut Formatter) -> Result {
        Stem { channel: self.channel, fields: self.fields().iter().copied().map(Value::Number).collect() }.fmt(f)
    }
}

impl Display for Domain {
    fn fmt(&self, f: &mut Formatter) -> Result {
        match self {
            Domain::Range(low, high) => write!(f, "{{{low}..{high}}}"),
            Domain::Listed(values) => write!(f, "{{{}}}", list(values)),
            Domain::Except(value) => write!(f, "{{other | other <- V, other != {value}}}"),
        }
    }
}

impl Display for Value {
    fn fmt(&self, f: &mut Formatter) -> Result {
        match self {
            Value::Number(number) => write!(f, "{number}"),
            Value::Variable(variable) => write!(f, "{variable}"),
            Value::Binary(function, operands) => write!(f, "({} {function} {})", operands[0], operands[1]),
        }
    }
}

impl Display for Function {
    fn fmt(&self, f: &mut Formatter) -> Result {
        f.write_str(match self {
            Function::Plus => "+",
            Function::Minus => "-",
            Function::Times => "*",
            Function::Modulo => "%",
            Function::Less => "<",
            Function::Equal => "==",
            Function::Unequal => "!=",
            Function::And => "and",
            Function::Or => "or",
        })
    }
}

impl Display for Variable {
    fn fmt(&self, f: &mut Formatter) -> Result {
        write!(f, "x{}", self.0)
    }
}

//! Printing terms. An operand that is not a name or a call is always bracketed.

use super::{Bounds, Printer};
use crate::error::Result;
use crate::eval::code::Origin;
use crate::eval::value::Value;
use crate::eval::{Evaluator, Offer};
use crate::event::Event;
use crate::names::{DefinitionKind, ExprId, Name};
use crate::term::{Closure, Compression, Elapsed, EventSet, Operator, Priority, Relation, Term, TermId};

/// A piece of the text of a term.
enum Piece<'a> {
    Text(&'a str),
    Number(i64),
    Event(Event),
    Set(EventSet),
    Pairs(Relation, &'a str),
    Argument(TermId),
    Operand(TermId),
    /// The units that a timer has left.
    Delay(TermId),
}

use Piece::{Argument, Delay, Number, Operand, Pairs, Set, Text};

impl Evaluator {
    /// What a named menu stands for: its body, or if it has parameters, its offers.
    pub(super) fn menu_definition(&mut self, term: TermId) -> Result<Option<String>> {
        let Term::Menu(closure, _) = self.term(term) else { return Ok(None) };
        let code = &self.codes[closure.code];
        let Origin::Definition(id) = code.origin else { return Ok(None) };
        if let DefinitionKind::Value(body) = self.program[id].kind {
            let captured: Vec<Value> = self.inputs(closure).collect();
            return Ok(Some(
                self.print(Bounds::TERM, &mut |_| None, |printer| printer.source(body, &code.captures, &captured)),
            ));
        }
        let mut offers = Vec::new();
        self.offers(term, &mut offers)?;
        Ok(Some(self.print(Bounds::TERM, &mut |_| None, |printer| printer.offers(&offers))))
    }
}

impl Printer<'_, '_> {
    pub(super) fn term(&mut self, id: TermId) {
        match (self.name)(id) {
            Some(name) => self.write(&name),
            None => self.inside(|this| this.unnamed(id)),
        }
    }

    fn offers(&mut self, offers: &[Offer]) {
        self.write(if offers.is_empty() { "STOP" } else { "" });
        self.list(offers, " [] ", |this, offer| {
            this.pieces(&[Piece::Event(offer.event), Text(" -> "), Operand(offer.next)])
        });
    }

    fn unnamed(&mut self, id: TermId) {
        match *self.evaluator.term(id) {
            Term::Terminated => self.write("Ω"),
            Term::Stop(_) => self.write("STOP"),
            Term::Skip(_) => self.write("SKIP"),
            Term::Div => self.write("DIV"),
            Term::Timestop => self.write("TIMESTOP"),
            Term::Error(_) => self.write("error(...)"),
            Term::Graph { graph, state } => self.write(&format!("state {state} of compression {graph}")),
            Term::Run(set) => self.pieces(&[Text("RUN("), Set(set), Text(")")]),
            Term::Chaos(set) => self.pieces(&[Text("CHAOS("), Set(set), Text(")")]),
            Term::Call(ref closure) | Term::Menu(ref closure, _) => self.closure(closure),
            Term::TimedMenu(ref closure, elapsed, _) => {
                self.closure(closure);
                match elapsed {
                    Elapsed::Exactly(0) => {}
                    Elapsed::Exactly(units) => self.write(&format!(" {{- on offer for {units} -}}")),
                    Elapsed::AtLeast(units) => self.write(&format!(" {{- on offer for {units} or more -}}")),
                }
            }
            Term::Wait { remaining, then, .. } => {
                self.pieces(&[Text("WAIT("), Number(remaining), Text(")")]);
                if !matches!(self.evaluator.term(then), Term::Skip(_)) {
                    self.pieces(&[Text(" ; "), Operand(then)]);
                }
            }
            Term::WaitBetween { lo, hi, .. } => self.write(&format!("WAIT_BETWEEN({lo}, {hi})")),
            Term::InternalChoice(ref operands) if operands.len() == 1 => {
                self.infix(&[operands[0]; 2], &[Text(" |~| ")])
            }
            Term::InternalChoice(ref operands) => self.infix(operands, &[Text(" |~| ")]),
            Term::Operator(operator, ref operands) => self.operator(operator, operands),
            Term::Compress(compression, operand) => self.compression(compression, operand),
        }
    }

    fn closure(&mut self, closure: &Closure) {
        let (code, inputs) = (&self.evaluator.codes[closure.code], self.evaluator.inputs(closure).collect::<Vec<_>>());
        match (code.origin, inputs.split_last()) {
            (Origin::Expression(expr) | Origin::Menu(expr), _) => self.source(expr, &code.captures, &inputs),
            (Origin::Chosen(expr), Some((begun, captured))) => {
                self.source(expr, &code.captures, captured);
                self.values(" {- having chosen ", [begun], " -}");
            }
            (Origin::Buffer(_), Some((held, _))) => {
                self.call(closure.code, &inputs, 1);
                self.values(" {- holding ", [held], " -}");
            }
            _ => self.call(closure.code, &inputs, usize::MAX),
        }
    }

    /// An expression, with values in place of the names that it captures.
    pub(super) fn source(&mut self, expr: ExprId, names: &[Name], values: &[Value]) {
        let (before, outer_aside) = (std::mem::take(&mut self.text), self.set_aside);
        self.set_aside += before.len();
        let text = self.evaluator.program.show_with(expr, &mut |name| {
            let value = &values[names.binary_search(&name).ok()?];
            self.inside(|this| this.value(value));
            self.set_aside += self.text.len();
            Some(std::mem::take(&mut self.text))
        });
        (self.text, self.set_aside) = (before, outer_aside);
        self.write(&text);
    }

    fn operator(&mut self, operator: Operator, operands: &[TermId]) {
        let first = operands[0];
        match operator {
            Operator::ExternalChoice(None, _) => self.infix(operands, &[Text(" [] ")]),
            Operator::ExternalChoice(Some(set), _) => self.infix(operands, &[Text(" [+ "), Set(set), Text(" +] ")]),
            Operator::Sequence => self.infix(operands, &[Text(" ; ")]),
            Operator::Interrupt(None, _) => self.infix(operands, &[Text(" /\\ ")]),
            Operator::Interrupt(Some(set), _) => self.infix(operands, &[Text(" /+ "), Set(set), Text(" +\\ ")]),
            Operator::Exception(set) => self.infix(operands, &[Text(" [| "), Set(set), Text(" |> ")]),
            Operator::Timeout(None) if matches!(self.evaluator.term(operands[1]), Term::Skip(_)) => {
                self.infix(&[first, operands[2]], &[Text(" [> ")]);
            }
            Operator::Timeout(_) => self.infix(&[first, operands[2]], &[Text(" [>{"), Delay(operands[1]), Text("} ")]),
            Operator::TimedInterrupt(_) => {
                self.infix(&[first, operands[2]], &[Text(" /\\{"), Delay(operands[1]), Text("} ")])
            }
            Operator::Hide(set) => self.pieces(&[Operand(first), Text(" \\ "), Set(set)]),
            Operator::Project(set) => self.pieces(&[Operand(first), Text(" |\\ "), Set(set)]),
            Operator::Rename(relation) => {
                self.pieces(&[Operand(first), Text("[["), Pairs(relation, " <- "), Text("]]")])
            }
            Operator::Parallel(None, _) => self.infix(operands, &[Text(" ||| ")]),
            Operator::Parallel(Some(set), _) => self.infix(operands, &[Text(" [| "), Set(set), Text(" |] ")]),
            Operator::Alphabetised(list, _) => self.alphabetised(&self.evaluator.sets(list), operands),
            Operator::Link(relation) => self.infix(operands, &[Text(" ["), Pairs(relation, " <-> "), Text("] ")]),
            Operator::Prioritise(id) => self.prioritised(&self.evaluator.priority(id), first),
            Operator::Urgent(set, _) => {
                self.pieces(&[Text("URGENT("), Set(set), Text(", "), Argument(first), Text(")")])
            }
            Operator::MaximalProgress | Operator::TockAsTime(..) => self.term(first),
        }
    }

    fn alphabetised(&mut self, sets: &[EventSet], operands: &[TermId]) {
        if let [left, right] = *sets {
            return self.infix(operands, &[Text(" ["), Set(left), Text(" || "), Set(right), Text("] ")]);
        }
        self.write("|| (A, P) : {");
        self.list(sets.iter().zip(operands), ", ", |this, (set, operand)| {
            this.pieces(&[Text("("), Set(*set), Text(", "), Argument(*operand), Text(")")]);
        });
        self.write("} @ [A] P");
    }

    fn prioritised(&mut self, priority: &Priority, operand: TermId) {
        let Priority::Levels(levels) = priority else {
            return self.pieces(&[Text("prioritisepo("), Argument(operand), Text(", ...)")]);
        };
        self.pieces(&[Text("prioritise("), Argument(operand), Text(", <")]);
        self.list(levels, ", ", |this, level| this.pieces(&[Set(*level)]));
        self.write(">)");
    }

    fn compression(&mut self, compression: Compression, operand: TermId) {
        let name = match compression {
            Compression::Explicate => "explicate",
            Compression::LazyEnumerate => "lazyenumerate",
            Compression::StrongBisimulation => "sbisim",
            Compression::DelayBisimulation => "dbisim",
            Compression::WeakBisimulation => "wbisim",
            Compression::TauLoopFactor => "tau_loop_factor",
            Compression::Diamond => "diamond",
            Compression::Normal => "normal",
            Compression::ModelCompress => "model_compress",
            Compression::Chase => "chase",
            Compression::Deter => "deter",
            Compression::TraceWatchdog(..) => "trace_watchdog",
            Compression::FailureWatchdog(..) => "failure_watchdog",
        };
        self.pieces(&[Text(name), Text("("), Argument(operand)]);
        if let Compression::TraceWatchdog(set, alarm) | Compression::FailureWatchdog(set, alarm) = compression {
            self.pieces(&[Text(", "), Set(set), Text(", "), Piece::Event(alarm)]);
        }
        self.write(")");
    }

    fn infix(&mut self, operands: &[TermId], between: &[Piece]) {
        self.list(operands.iter().enumerate(), "", |this, (index, operand)| {
            this.pieces(if index > 0 { between } else { &[] });
            this.pieces(&[Operand(*operand)]);
        });
    }

    fn pieces(&mut self, pieces: &[Piece]) {
        let evaluator = self.evaluator;
        for piece in pieces {
            match *piece {
                Text(text) => self.write(text),
                Number(n) => self.value(&Value::Int(n)),
                Piece::Event(event) => self.dot(evaluator.dots.of_event(event)),
                Set(set) => self.value(evaluator.event_set_value(set)),
                Pairs(relation, arrow) => self.pairs(relation, arrow),
                Operand(term) if self.needs_brackets(term) => self.pieces(&[Text("("), Argument(term), Text(")")]),
                Operand(term) | Argument(term) => self.term(term),
                Delay(timer) => match evaluator.term(timer) {
                    Term::Wait { remaining, .. } => self.value(&Value::Int(*remaining)),
                    _ => self.write("0"),
                },
            }
        }
    }

    fn pairs(&mut self, relation: Relation, arrow: &str) {
        let evaluator = self.evaluator;
        let mut pairs: Vec<_> = evaluator.pairs(relation).iter().map(|pair| [pair.0, pair.1].map(Value::Dot)).collect();
        pairs.sort_by(|a, b| evaluator.order(&a[0], &b[0]).then_with(|| evaluator.order(&a[1], &b[1])));
        self.list(&pairs, ", ", |this, pair| this.list(pair, arrow, Self::value));
    }

    fn needs_brackets(&mut self, id: TermId) -> bool {
        let evaluator = self.evaluator;
        let compound = match evaluator.term(id) {
            Term::Call(closure) | Term::Menu(closure, _) | Term::TimedMenu(closure, ..) => {
                matches!(evaluator.codes[closure.code].origin, Origin::Menu(_) | Origin::Chosen(_))
            }
            Term::Wait { then, .. } => !matches!(evaluator.term(*then), Term::Skip(_)),
            Term::Operator(operator, _) => !matches!(operator, Operator::Prioritise(_) | Operator::Urgent(..)),
            term => matches!(term, Term::InternalChoice(_)),
        };
        compound && (self.name)(id).is_none()
    }
}

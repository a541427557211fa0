//! Printing terms. An operand that is not a name or a call is bracketed, except for the rest of a run of `;`.

use super::{Bounds, ValuePrinter};
use crate::error::Result;
use crate::eval::code::CodeFor;
use crate::eval::value::Value;
use crate::eval::{Evaluator, Offer, builtin};
use crate::event::Event;
use crate::names::{Builtin, ChainOperator, DefinitionKind, ExprId, Name, ProcessOperator};
use crate::term::{Closure, Compression, Elapsed, EventSet, Operator, Priority, Relation, Term, TermId};

/// What fills a `_` in the spelling of a term.
#[derive(Clone, Copy)]
enum Piece {
    Event(Event),
    Set(EventSet),
    Pairs(Relation, &'static str),
    Argument(TermId),
    Operand(TermId),
    /// The units that a timer has left.
    Delay(TermId),
}

use Piece::{Argument, Delay, Operand, Pairs, Set};

impl Evaluator {
    /// What a named menu stands for: its body, or if it has parameters, its offers.
    pub(super) fn menu_definition(&mut self, term: TermId) -> Result<Option<String>> {
        let Term::Menu(closure, _) = self.term(term) else { return Ok(None) };
        let code = &self.codes[closure.code];
        let CodeFor::Definition(id) = code.origin else { return Ok(None) };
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

impl ValuePrinter<'_, '_> {
    pub(super) fn term(&mut self, id: TermId) {
        match (self.name)(id) {
            Some(name) => self.write(&name),
            None => self.inside(|this| this.unnamed(id)),
        }
    }

    fn offers(&mut self, offers: &[Offer]) {
        self.write(if offers.is_empty() { "STOP" } else { "" });
        self.list(offers, " [] ", |this, offer| this.fill("_ -> _", &[Piece::Event(offer.event), Operand(offer.next)]));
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
            Term::Run(set) => self.fill("RUN(_)", &[Set(set)]),
            Term::Chaos(set) => self.fill("CHAOS(_)", &[Set(set)]),
            Term::Call(ref closure) | Term::Menu(ref closure, _) => self.closure(closure),
            Term::TimedMenu(ref closure, elapsed, _) => {
                self.closure(closure);
                match elapsed {
                    Elapsed::Exactly(0) | Elapsed::AtLeast(0) => {}
                    Elapsed::Within(word) => self.values(" {- on offer for ", [&self.evaluator.value(word)], " -}"),
                    Elapsed::Exactly(units) => self.write(&format!(" {{- on offer for {units} -}}")),
                    Elapsed::AtLeast(units) => self.write(&format!(" {{- on offer for {units} or more -}}")),
                }
            }
            Term::Wait { remaining, then, .. } => {
                self.write(&format!("WAIT({})", self.evaluator.delay_text(remaining)));
                if !matches!(self.evaluator.term(then), Term::Skip(_)) {
                    self.fill(" ; _", &[Operand(then)]);
                }
            }
            Term::WaitBetween { lo, hi, .. } => {
                let [lo, hi] = [lo, hi].map(|delay| self.evaluator.delay_text(delay));
                self.write(&format!("WAIT_BETWEEN({lo}, {hi})"));
            }
            Term::InternalChoice(ref only) if only.len() == 1 => {
                self.chain(ChainOperator::InternalChoice, &[only[0]; 2])
            }
            Term::InternalChoice(ref operands) => self.chain(ChainOperator::InternalChoice, operands),
            Term::Operator(operator, ref operands) => self.operator(operator, operands),
            Term::Compress(compression, operand) => self.compression(compression, operand),
        }
    }

    fn closure(&mut self, closure: &Closure) {
        let (code, inputs) = (&self.evaluator.codes[closure.code], self.evaluator.inputs(closure).collect::<Vec<_>>());
        match (code.origin, inputs.split_last()) {
            (CodeFor::Expression(expr) | CodeFor::Menu(expr), _) => self.source(expr, &code.captures, &inputs),
            (CodeFor::Chosen(expr), Some((begun, captured))) => {
                self.source(expr, &code.captures, captured);
                self.values(" {- having chosen ", [begun], " -}");
            }
            (CodeFor::Buffer(_), Some((held, _))) => {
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
        let text =
            self.evaluator.program.show_with(expr, self.bounds.length.saturating_sub(self.set_aside), &mut |name| {
                if let Name::Definition(constant) = name
                    && let Some(bound) = self.evaluator.bound_integers.get(&constant)
                {
                    return Some(bound.to_string());
                }
                let value = &values[names.binary_search(&name).ok()?];
                self.inside(|this| this.value(value));
                self.set_aside += self.text.len();
                Some(std::mem::take(&mut self.text))
            });
        (self.text, self.set_aside) = (before, outer_aside);
        self.write(&text);
    }

    fn operator(&mut self, operator: Operator, operands: &[TermId]) {
        use ProcessOperator::*;
        let first = operands[0];
        let written = match operator {
            Operator::ExternalChoice(None, _) => return self.chain(ChainOperator::ExternalChoice, operands),
            Operator::Parallel(None, _) => return self.chain(ChainOperator::Interleave, operands),
            Operator::ExternalChoice(Some(set), _) => SynchronisingChoice(Set(set)),
            Operator::Parallel(Some(set), _) => Parallel(Set(set)),
            // A run of `;` is nested to the right, however it was written.
            Operator::Sequence if matches!(self.evaluator.term(operands[1]), Term::Operator(Operator::Sequence, _)) => {
                return self.fill("_ ; _", &[Operand(first), Argument(operands[1])]);
            }
            Operator::Sequence => Sequential,
            Operator::Interrupt(set, _) => set.map(Set).map_or(Interrupt, SynchronisingInterrupt),
            Operator::Exception(set) => Exception(Set(set)),
            Operator::Timeout(None) if matches!(self.evaluator.term(operands[1]), Term::Skip(_)) => SlidingChoice,
            Operator::Timeout(_) => Timeout(Delay(operands[1])),
            Operator::TimedInterrupt(_) => TimedInterrupt(Delay(operands[1])),
            Operator::Link(relation) => Linked(Pairs(relation, " <-> ")),
            Operator::Alphabetised(list, _) => match *self.evaluator.sets(list) {
                [left, right] => Alphabetised(Set(left), Set(right)),
                ref sets => return self.alphabetised(sets, operands),
            },
            Operator::Hide(set) => return self.fill("_ \\ _", &[Operand(first), Set(set)]),
            Operator::Project(set) => return self.fill("_ |\\ _", &[Operand(first), Set(set)]),
            Operator::Rename(relation) => return self.fill("_[[_]]", &[Operand(first), Pairs(relation, " <- ")]),
            Operator::Prioritise(id) => return self.prioritised(&self.evaluator.priority(id), first),
            Operator::Urgent(set, _) => return self.fill("URGENT(_, _)", &[Set(set), Argument(first)]),
            Operator::MaximalProgress | Operator::TockAsTime(..) | Operator::Until(_) => return self.term(first),
        };
        let pieces: Vec<_> = written.arguments().into_iter().map(|piece| piece.left_or_else(|links| *links)).collect();
        let has_timer = matches!(operator, Operator::Timeout(_) | Operator::TimedInterrupt(_));
        let ends = [first, operands[operands.len() - 1]];
        self.infix(if has_timer { &ends } else { operands }, written.into(), &pieces);
    }

    fn alphabetised(&mut self, sets: &[EventSet], operands: &[TermId]) {
        self.write("|| (A, P) : {");
        self.list(sets.iter().zip(operands), ", ", |this, (set, operand)| {
            this.fill("(_, _)", &[Set(*set), Argument(*operand)]);
        });
        self.write("} @ [A] P");
    }

    fn prioritised(&mut self, priority: &Priority, operand: TermId) {
        let Priority::Levels(levels) = priority else {
            return self.fill("prioritisepo(_, ...)", &[Argument(operand)]);
        };
        self.fill("prioritise(_, <", &[Argument(operand)]);
        self.list(levels, ", ", |this, level| this.piece(Set(*level)));
        self.write(">)");
    }

    fn compression(&mut self, compression: Compression, operand: TermId) {
        let (builtin, set, alarm) = match compression {
            Compression::Marker(_) => return self.piece(Operand(operand)),
            Compression::TraceWatchdog(set, alarm) => (Builtin::TraceWatchdog, set, alarm),
            Compression::FailureWatchdog(set, alarm) => (Builtin::FailureWatchdog, set, alarm),
            _ => {
                let builtin = Builtin::ALL.iter().find(|&&named| builtin::compression(named) == Some(compression));
                self.write(builtin.expect("only a built-in makes a compression").name());
                return self.fill("(_)", &[Argument(operand)]);
            }
        };
        self.write(builtin.name());
        self.fill("(_, _, _)", &[Argument(operand), Set(set), Piece::Event(alarm)]);
    }

    fn chain(&mut self, operator: ChainOperator, operands: &[TermId]) {
        self.infix(operands, operator.into(), &[]);
    }

    fn infix(&mut self, operands: &[TermId], spelling: &str, pieces: &[Piece]) {
        let between = format!(" {spelling} ");
        self.list(operands.iter().enumerate(), "", |this, (index, operand)| {
            this.fill(if index > 0 { &between } else { "" }, pieces);
            this.piece(Operand(*operand));
        });
    }

    /// Writes `spelling` with a piece in place of each `_`.
    fn fill(&mut self, spelling: &str, pieces: &[Piece]) {
        for (index, text) in spelling.split('_').enumerate() {
            index.checked_sub(1).into_iter().for_each(|hole| self.piece(pieces[hole]));
            self.write(text);
        }
    }

    fn piece(&mut self, piece: Piece) {
        let evaluator = self.evaluator;
        match piece {
            Piece::Event(event) => self.dot(evaluator.dots.of_event(event)),
            Set(set) => self.value(evaluator.event_set_value(set)),
            Pairs(relation, arrow) => self.pairs(relation, arrow),
            Operand(term) if self.needs_brackets(term) => self.fill("(_)", &[Argument(term)]),
            Operand(term) | Argument(term) => self.term(term),
            Delay(timer) => match evaluator.term(timer) {
                Term::Wait { remaining, .. } => self.write(&evaluator.delay_text(*remaining)),
                _ => self.write("0"),
            },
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
                matches!(evaluator.codes[closure.code].origin, CodeFor::Menu(_) | CodeFor::Chosen(_))
            }
            Term::Wait { then, .. } => !matches!(evaluator.term(*then), Term::Skip(_)),
            Term::Operator(operator, _) => !matches!(operator, Operator::Prioritise(_) | Operator::Urgent(..)),
            term => matches!(term, Term::InternalChoice(_)),
        };
        compound && (self.name)(id).is_none()
    }
}

//! The operands of the operators on processes, and of assertions.

use super::checker::Inference;
use super::dots::{DotRule, TypedPart, TypedParts};
use super::message::Reason;
use super::store::{Form, Ty};
use crate::names::*;

impl Inference<'_> {
    pub fn check_assertion(&mut self, assertion: &Assertion) {
        match &assertion.claim {
            Claim::Refinement { specification, implementation, .. } => {
                self.check_each([(*specification, Ty::PROC), (*implementation, Ty::PROC)]);
            }
            Claim::Property { process, property, .. } => {
                self.check_each([(*process, Ty::PROC)]);
                self.check_property(property);
            }
            Claim::Symmetric(subject, sets) => sets.iter().chain([subject]).for_each(|&expr| _ = self.infer(expr)),
            Claim::Boolean(condition) => {
                let rule = "an assertion is a refinement such as `S [T= P`, a property such as `P :[deadlock free]`, \
                            or a condition";
                self.check(*condition, Ty::BOOL, Reason::Rule(rule));
            }
        }
        self.check_each(assertion.options.tau_priority.map(|events| (events, Ty::EVENTS)));
        self.check_each(assertion.options.any.iter().map(|&constant| (constant, Ty::INT)));
        self.check_each(assertion.options.assuming.iter().map(|&condition| (condition, Ty::BOOL)));
        self.close(assertion.span);
    }

    fn check_property(&mut self, property: &Property) {
        use Property::*;
        match *property {
            HasTrace(trace) => {
                let events = self.store.make(Form::Sequence, &[Ty::EVENT]);
                self.check_each([(trace, events)]);
            }
            BoundedResponse { triggers, responses, bound } => {
                self.check_each([(triggers, Ty::EVENTS), (responses, Ty::EVENTS)]);
                self.check_each(bound.map(|bound| (bound, Ty::INT)));
            }
            Temporal(ref temporal) => {
                let Ok(ltl) = &temporal.ltl else { return };
                ltl.atoms.iter().for_each(|&atom| self.check_events_within_sets(atom, 1));
                ltl.fair_sets().for_each(|events| self.check_events_within_sets(events, 2));
            }
            DeadlockFree | DivergenceFree | Deterministic | TimelockFree | ZenoFree => {}
        }
    }

    /// `expr` is an event, which may lack fields, or has such events in sets that nest no deeper than `depth`.
    fn check_events_within_sets(&mut self, expr: ExprId, depth: usize) {
        let mut ty = self.infer(expr);
        for _ in 0..depth {
            if self.store.form(ty) == Form::Set {
                ty = self.store.children(ty)[0];
            }
        }
        self.yields(ty, Ty::EVENT, self.program[expr].span);
    }

    fn check_each(&mut self, operands: impl IntoIterator<Item = (ExprId, Ty)>) {
        operands.into_iter().for_each(|(operand, ty)| self.check(operand, ty, Reason::Plain));
    }

    /// `expr` applies an operator on processes.
    pub fn check_operands(&mut self, expr: ExprId) {
        match &self.program[expr].kind {
            ExprKind::Prefix(prefix) => self.check_prefix(prefix),
            ExprKind::Guard(condition, process) => self.check_each([(*condition, Ty::BOOL), (*process, Ty::PROC)]),
            ExprKind::Chain(_, operands) => self.check_each(operands.iter().map(|&operand| (operand, Ty::PROC))),
            ExprKind::Compose(operator, left, right) => {
                self.check_each([(*left, Ty::PROC)]);
                self.check_operator(operator);
                self.check_each([(*right, Ty::PROC)]);
            }
            ExprKind::Hide(process, events) | ExprKind::Project(process, events) => {
                self.check_each([(*process, Ty::PROC), (*events, Ty::EVENTS)]);
            }
            ExprKind::Rename(process, pairs) => {
                self.check_each([(*process, Ty::PROC)]);
                self.check_pairs(pairs, Some(Collection::Set));
            }
            ExprKind::Replicated { operator, statements, body } => {
                self.check_replicated(operator, statements);
                self.check_each([(*body, Ty::PROC)]);
            }
            _ => unreachable!("not an operator on processes"),
        }
    }

    fn check_operator(&mut self, operator: &Composer) {
        use ProcessOperator::*;
        match *operator {
            Sequential | SlidingChoice | Interrupt => {}
            Timeout(delay) | TimedInterrupt(delay) => self.check_each([(delay, Ty::INT)]),
            SynchronisingChoice(events) | SynchronisingInterrupt(events) | Exception(events) | Parallel(events) => {
                self.check_each([(events, Ty::EVENTS)]);
            }
            Alphabetised(left, right) => self.check_each([(left, Ty::EVENTS), (right, Ty::EVENTS)]),
            Linked(ref pairs) => self.check_pairs(pairs, None),
        }
    }

    fn check_replicated(&mut self, operator: &Replicator, statements: &[Statement]) {
        use ReplicatedOperator::*;
        let source = if matches!(operator, Sequential | Linked(_)) { Collection::Sequence } else { Collection::Set };
        self.check_statements(statements, Some(source));
        match *operator {
            Chain(_) | Sequential => {}
            SynchronisingChoice(events) | Parallel(events) | Alphabetised(events) => {
                self.check_each([(events, Ty::EVENTS)]);
            }
            Linked(ref pairs) => self.check_pairs(pairs, None),
        }
    }

    /// The two sides of a renaming or a link are events that lack the same fields.
    fn check_pairs(&mut self, pairs: &Pairs, source: Option<Collection>) {
        self.check_statements(&pairs.statements, source);
        for &(left, right) in &pairs.pairs {
            let (ty, span, errors_before) = (self.infer(left), self.program[left].span, self.error_count);
            self.yields(ty, Ty::EVENT, span);
            let expected = if self.error_count == errors_before { ty } else { Ty::ANY };
            self.check(right, expected, Reason::Like(span, "the other side"));
        }
    }

    fn check_prefix(&mut self, prefix: &Prefix) {
        if prefix.fields.is_empty() && !matches!(self.program[prefix.event].kind, ExprKind::Dot(_)) {
            self.check_each([(prefix.event, Ty::EVENT)]);
        } else {
            self.check_event(prefix.event, &prefix.fields);
        }
        if let Some(timer) = prefix.timer {
            self.tables.variables[timer.index()] = Some(Ty::INT);
        }
        self.check_each(prefix.delay.map(|delay| (delay, Ty::INT)));
        self.check_each([(prefix.then, Ty::PROC)]);
    }

    fn check_event(&mut self, start: ExprId, fields: &[PrefixField]) {
        let mut parts = self.infer_parts(start);
        for field in fields {
            match *field {
                PrefixField::Output(expr) => parts.extend(self.infer_parts(expr)),
                PrefixField::Input(pattern, set) | PrefixField::Nondeterministic(pattern, set) => {
                    parts.extend(self.input_parts(pattern, set));
                }
            }
        }
        let span = parts[0].span.to(parts[parts.len() - 1].span);
        self.relate(DotRule::Dot, parts, Ty::EVENT, span);
    }

    fn input_parts(&mut self, pattern: PatternId, restriction: Option<ExprId>) -> TypedParts {
        let Some(set) = restriction else { return self.pattern_parts(pattern) };
        let (ty, span) = (self.infer(set), self.program[set].span);
        let member = self.element_type(Form::Set, ty, span, Reason::Rule("an input is restricted to a set"));
        self.require(Constraint::Complete, member, span);
        self.check_pattern(pattern, member, Reason::Matched(span));
        smallvec::smallvec![TypedPart::value(member, self.program[pattern].span.to(span))]
    }
}

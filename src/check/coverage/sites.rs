//! The places in a script that a process may take: events, branches and timeouts.

use hashbrown::HashSet;
use itertools::Itertools;

use super::SiteKind;
use crate::eval::MarkerPlace;
use crate::names::{
    Builtin, ChainOperator, DefinitionId, DefinitionKind, ExprId, ExprKind, Name, ProcessOperator, Program,
    ReplicatedOperator,
};
use crate::source::{Sources, Span};
use crate::syntax::scan;
use crate::types::Types;
use crate::witness::explain::prefix_span;

/// An event is taken when its prefix is performed, and any other site when its marker is passed.
#[derive(Clone, Copy)]
pub struct CoverageSite {
    pub kind: SiteKind,
    pub expr: ExprId,
    /// What a report marks.
    pub span: Span,
    pub marker: Option<MarkerPlace>,
}

struct SiteFinder<'a> {
    program: &'a Program,
    types: &'a Types,
    sources: &'a Sources,
    sites: Vec<CoverageSite>,
    /// Expressions that are known to be processes, and may be conditionals.
    processes: Vec<ExprId>,
    /// The processes that race against events. A delay at the start of one is a timeout.
    racing: HashSet<ExprId>,
}

/// Those of every definition that `root` names, however indirectly.
pub fn sites(program: &Program, types: &Types, sources: &Sources, root: ExprId) -> Vec<CoverageSite> {
    let mut finder =
        SiteFinder { program, types, sources, sites: Vec::new(), processes: vec![root], racing: HashSet::new() };
    let named = |id: ExprId| if let ExprKind::Name(Name::Definition(it)) = program[id].kind { Some(it) } else { None };
    let reached = program.reached(root).collect_vec();
    reached.iter().for_each(|&id| finder.operator(id));
    reached
        .into_iter()
        .filter_map(named)
        .unique()
        .filter(|&id| types.is_process(id))
        .for_each(|id| finder.definition(id));
    while let Some(id) = finder.processes.pop() {
        match program[id].kind {
            ExprKind::If { then, otherwise, .. } => [then, otherwise].into_iter().for_each(|id| finder.branch(id)),
            ExprKind::Let(_, body) => finder.processes.push(body),
            _ => {}
        }
    }
    finder.sites
}

/// Types are not kept for expressions, so this goes by what some branch is written as.
fn is_surely_process(program: &Program, types: &Types, id: ExprId) -> bool {
    let mut pending = vec![(id, 0)];
    while let Some((id, groups)) = pending.pop() {
        match &program[id].kind {
            ExprKind::If { then, otherwise, .. } => pending.extend([(*then, groups), (*otherwise, groups)]),
            ExprKind::Let(_, body) => pending.push((*body, groups)),
            ExprKind::Apply(function, _) => pending.push((*function, groups + 1)),
            &ExprKind::Name(Name::Definition(named)) if types.is_process(named) => match &program[named].kind {
                DefinitionKind::Function(clauses) if clauses[0].groups.len() != groups => {}
                _ => return true,
            },
            ExprKind::Name(Name::Builtin(Builtin::Stop | Builtin::Skip)) => return true,
            ExprKind::Prefix(_) | ExprKind::Guard(..) | ExprKind::Chain(..) | ExprKind::Compose(..) => return true,
            ExprKind::Hide(..) | ExprKind::Project(..) | ExprKind::Rename(..) | ExprKind::Replicated { .. } => {
                return true;
            }
            _ => {}
        }
    }
    false
}

impl SiteFinder<'_> {
    fn definition(&mut self, id: DefinitionId) {
        match &self.program[id].kind {
            DefinitionKind::Function(clauses) if clauses.len() > 1 => {
                clauses.iter().for_each(|it| self.branch(it.body))
            }
            DefinitionKind::Function(clauses) => self.processes.push(clauses[0].body),
            DefinitionKind::Value(body) => self.processes.push(*body),
            _ => {}
        }
    }

    /// An operator comes before its operands.
    fn operator(&mut self, id: ExprId) {
        match &self.program[id].kind {
            ExprKind::Prefix(prefix) => {
                let span = prefix_span(self.program, id);
                self.sites.push(CoverageSite { kind: SiteKind::Event, expr: id, span, marker: None });
                self.processes.push(prefix.then);
            }
            ExprKind::Guard(_, body) => self.branch(*body),
            ExprKind::Chain(ChainOperator::InternalChoice, operands) => operands.iter().for_each(|&id| self.branch(id)),
            ExprKind::Chain(operator, operands) => {
                self.racing.extend(operands.iter().filter(|_| *operator == ChainOperator::ExternalChoice));
                self.processes.extend(operands);
            }
            ExprKind::Compose(operator, left, right) => {
                self.processes.push(*left);
                self.right_operand(id, operator, [*left, *right]);
            }
            ExprKind::Hide(inner, _) | ExprKind::Project(inner, _) | ExprKind::Rename(inner, _) => {
                self.processes.push(*inner)
            }
            ExprKind::Replicated { body, .. } => self.processes.push(*body),
            ExprKind::Apply(..) if self.racing.contains(&id) && self.is_delay(id) => {
                let (span, marker) = (self.program[id].span, Some(MarkerPlace::Expiry));
                self.sites.push(CoverageSite { kind: SiteKind::Timeout, expr: id, span, marker });
            }
            ExprKind::Apply(_, arguments) => {
                self.processes.extend(arguments.iter().filter(|&&id| is_surely_process(self.program, self.types, id)))
            }
            _ => {}
        }
    }

    fn right_operand(&mut self, id: ExprId, operator: &crate::names::Composer, [left, right]: [ExprId; 2]) {
        use ProcessOperator::*;
        match *operator {
            SlidingChoice => self.timeout(right, self.symbol("[>", left, None, right)),
            Timeout(delay) => self.timeout(right, self.symbol("[>", left, Some(delay), right)),
            TimedInterrupt(delay) => self.timeout(right, self.symbol("/\\", left, Some(delay), right)),
            Sequential if self.racing.contains(&id) && self.is_delay(left) => {
                self.timeout(self.first_part(right), self.program[left].span)
            }
            Sequential => {
                self.racing.extend(self.racing.contains(&id).then_some(left));
                self.continuation(self.first_part(right));
                self.processes.extend((self.first_part(right) == right).then_some(right));
            }
            Exception(_) => self.branch(right),
            _ => {
                self.racing.extend(matches!(operator, Interrupt).then_some(right));
                self.processes.push(right);
            }
        }
    }

    /// The evaluator takes a run of `;` apart, so only its parts can carry markers.
    fn first_part(&self, mut id: ExprId) -> ExprId {
        while let ExprKind::Compose(ProcessOperator::Sequential, left, _) = self.program[id].kind {
            id = left;
        }
        id
    }

    fn is_delay(&self, id: ExprId) -> bool {
        let ExprKind::Apply(function, _) = self.program[id].kind else { return false };
        matches!(self.program[function].kind, ExprKind::Name(Name::Builtin(Builtin::Wait | Builtin::WaitBetween)))
    }

    fn timeout(&mut self, expr: ExprId, span: Span) {
        self.sites.push(CoverageSite { kind: SiteKind::Timeout, expr, span, marker: Some(MarkerPlace::Start) });
        self.processes.push(expr);
    }

    fn branch(&mut self, expr: ExprId) {
        self.continuation(expr);
        self.processes.push(expr);
    }

    fn continuation(&mut self, expr: ExprId) {
        if !self.has_finer_sites(expr) {
            let (span, marker) = (self.program[expr].span, Some(MarkerPlace::Start));
            self.sites.push(CoverageSite { kind: SiteKind::Branch, expr, span, marker });
        }
    }

    /// Whether a process begins with events or with branches, which then speak for it.
    fn has_finer_sites(&self, id: ExprId) -> bool {
        let mut pending = vec![id];
        while let Some(id) = pending.pop() {
            match &self.program[id].kind {
                ExprKind::Prefix(_) | ExprKind::If { .. } | ExprKind::Guard(..) => {}
                ExprKind::Chain(ChainOperator::InternalChoice, _) => {}
                ExprKind::Chain(ChainOperator::ExternalChoice, operands) => pending.extend(operands),
                ExprKind::Let(_, body)
                | ExprKind::Replicated {
                    operator: ReplicatedOperator::Chain(ChainOperator::ExternalChoice),
                    body,
                    ..
                } => pending.push(*body),
                _ => return false,
            }
        }
        true
    }

    /// Where an operator is written, with its delay. The tree keeps only the places of its operands.
    fn symbol(&self, spelling: &str, left: ExprId, delay: Option<ExprId>, right: ExprId) -> Span {
        let [left, next, right] = [left, delay.unwrap_or(right), right].map(|id| self.program[id].span);
        let find = |from: u32, to: u32, text: &str| {
            let mut tokens = scan(self.sources.snippet(Span::new(from, to)), from).into_iter().map(|it| it.span);
            tokens.find(|&token| self.sources.snippet(token).starts_with(text)).map(|token| token.start)
        };
        let Some(start) = find(left.end, next.start, spelling) else { return right };
        let brace = delay.and_then(|_| find(next.end, right.start, "}"));
        Span::new(start, brace.map_or(start + spelling.len() as u32, |brace| brace + 1))
    }
}

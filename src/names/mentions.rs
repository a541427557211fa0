//! Which kinds of construct an expression mentions, itself or through any definition that it names.
//!
//! This decides whether a process is timed, tock-style or untimed. The answers for all definitions are found together,
//! by one search backwards along references for each kind, so a question costs only the size of its own expression.

use std::collections::VecDeque;

use super::*;
use crate::source::Span;

/// For each kind of construct, the nearest place where one is written.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Mentions {
    /// An operator of Timed CSP outside any `Timed` section.
    pub timed_operator: Option<Span>,
    /// The channel `tock`.
    pub tock: Option<Span>,
    /// A name defined in a `Timed` section, or a process operator inside one.
    pub section: Option<Span>,
    /// A process operator or built-in process, timed or not, outside any section.
    pub operator_outside_section: Option<Span>,
    /// `a@u -> P`, anywhere.
    pub timed_prefix: Option<Span>,
    /// `prioritise`, `prioritisepo` or `timed_priority`.
    pub priority: Option<Span>,
}

type Kind = fn(&mut Mentions) -> &mut Option<Span>;

const KINDS: [Kind; 6] = [
    |mentions| &mut mentions.timed_operator,
    |mentions| &mut mentions.tock,
    |mentions| &mut mentions.section,
    |mentions| &mut mentions.operator_outside_section,
    |mentions| &mut mentions.timed_prefix,
    |mentions| &mut mentions.priority,
];

impl Mentions {
    /// What either mentions, preferring the places in `self`.
    pub fn or(mut self, mut other: Mentions) -> Mentions {
        for kind in KINDS {
            let place = kind(&mut self);
            *place = place.or(*kind(&mut other));
        }
        self
    }
}

impl Program {
    pub fn mentions(&self, id: ExprId) -> Mentions {
        let table = self.mentions.get_or_init(|| self.mentions_of_definitions());
        let (direct, named) = self.direct_mentions(Part::Expr(id));
        named.into_iter().fold(direct, |mentions, definition| mentions.or(table[definition.index()]))
    }

    fn mentions_of_definitions(&self) -> Vec<Mentions> {
        let mut table = Vec::new();
        let mut users = vec![Vec::new(); self.definitions.len()];
        for id in self.definition_ids() {
            let (direct, named) = self.direct_mentions(Part::Definition(id));
            table.push(direct);
            named.into_iter().chain(self.whole_of(id)).for_each(|used| users[used.index()].push(id.index()));
        }
        for kind in KINDS {
            let mut queue: VecDeque<_> = (0..table.len()).filter(|&index| kind(&mut table[index]).is_some()).collect();
            while let Some(index) = queue.pop_front() {
                let place = *kind(&mut table[index]);
                for &user in &users[index] {
                    if kind(&mut table[user]).is_none() {
                        *kind(&mut table[user]) = place;
                        queue.push_back(user);
                    }
                }
            }
        }
        table
    }

    /// What `root` mentions itself, and the definitions that it names. A `let`'s definitions count only if named.
    fn direct_mentions(&self, root: Part) -> (Mentions, Vec<DefinitionId>) {
        let (mut mentions, mut named) = (Mentions::default(), Vec::new());
        self.walk(root, |part| {
            let Part::Expr(id) = part else { return part == root };
            mentions = mentions.or(self.mentioned_by(&self[id]));
            if let ExprKind::Name(Name::Definition(definition)) = self[id].kind {
                named.push(definition);
            }
            true
        });
        (mentions, named)
    }

    fn mentioned_by(&self, expr: &Expr) -> Mentions {
        let here = |holds: bool| holds.then_some(expr.span);
        let name = if let ExprKind::Name(name) = expr.kind { Some(name) } else { None };
        let (is_process, inside) = (is_process(&expr.kind), expr.section.is_some());
        let defined_in_section = matches!(name, Some(Name::Definition(id)) if self[id].section.is_some());
        Mentions {
            timed_operator: here(!inside && is_timed(&expr.kind)),
            tock: here(matches!(name, Some(Name::Constructor(id)) if self.is_tock(id))),
            section: here(defined_in_section || inside && is_process),
            operator_outside_section: here(!inside && is_process),
            timed_prefix: here(matches!(&expr.kind, ExprKind::Prefix(prefix) if prefix.timer.is_some())),
            priority: here(matches!(name, Some(Name::Builtin(builtin)) if is_priority(builtin))),
        }
    }

    /// Whether this is a channel with no fields that is called `tock`, in whatever module.
    pub fn is_tock(&self, id: ConstructorId) -> bool {
        let Constructor { name, datatype, fields, .. } = &self[id];
        datatype.is_none() && fields.is_empty() && name.rsplit("::").next() == Some("tock")
    }
}

fn is_priority(builtin: Builtin) -> bool {
    use Builtin::*;
    matches!(builtin, Prioritise | PrioritiseNoCache | PrioritisePartialOrder | TimedPriority)
}

fn is_timed(kind: &ExprKind) -> bool {
    use Builtin::*;
    match kind {
        ExprKind::Name(Name::Builtin(builtin)) => matches!(builtin, Wait | WaitBetween | Timestop | Urgent),
        ExprKind::Prefix(prefix) => prefix.timer.is_some() || prefix.delay.is_some(),
        ExprKind::Compose(operator, ..) => {
            matches!(operator, ProcessOperator::Timeout(_) | ProcessOperator::TimedInterrupt(_))
        }
        _ => false,
    }
}

fn is_process(kind: &ExprKind) -> bool {
    use {Builtin::*, ExprKind::*};
    match kind {
        Name(super::Name::Builtin(Stop | Skip | Div | Run | Chaos | Buffer | WeakBuffer | SignalBuffer)) => true,
        Prefix(_) | Guard(..) | Chain(..) | Compose(..) | Hide(..) | Project(..) | Rename(..) | Replicated { .. } => {
            true
        }
        _ => is_timed(kind),
    }
}

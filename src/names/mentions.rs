//! Which kinds of construct an expression mentions, itself or through any definition that it names.
//!
//! This decides whether a process is timed, tock-style or untimed. The answers for all definitions are found together,
//! by one search backwards along references for each kind, so a question costs only the size of its own expression.

use std::collections::VecDeque;
use std::hash::Hash;

use hashbrown::HashSet;
use indexmap::IndexSet;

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
    /// `a@u -> P`, anywhere.
    pub timed_prefix: Option<Span>,
    /// `prioritise`, `prioritisepo` or `timed_priority`.
    pub priority: Option<Span>,
}

type Selector = fn(&mut Mentions) -> &mut Option<Span>;

const KINDS: [Selector; 5] = [
    |mentions| &mut mentions.timed_operator,
    |mentions| &mut mentions.tock,
    |mentions| &mut mentions.section,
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
        let (direct, named) = self.direct_mentions(Child::Expr(id));
        named.into_iter().fold(direct, |mentions, definition| mentions.or(table[definition.index()]))
    }

    fn mentions_of_definitions(&self) -> Vec<Mentions> {
        let mut table = Vec::new();
        let mut users = vec![Vec::new(); self.definitions.len()];
        for id in self.definition_ids() {
            let (direct, named) = self.direct_mentions(Child::Definition(id));
            table.push(direct);
            named.into_iter().for_each(|used| users[used.index()].push(id.index()));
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
    fn direct_mentions(&self, root: Child) -> (Mentions, Vec<DefinitionId>) {
        let (mut mentions, mut named) = (Mentions::default(), Vec::new());
        let (mut pending, mut fields) = (vec![root], HashSet::new());
        while let Some(part) = pending.pop() {
            if let Child::Expr(id) = part {
                mentions = mentions.or(self.mentioned_by(&self[id]));
            }
            for referent in self.referents(part) {
                match referent {
                    Child::Definition(id) => named.push(id),
                    field => pending.extend(fields.insert(field).then_some(field)),
                }
            }
            pending.extend(self.evaluated_parts(part).rev());
        }
        (mentions, named)
    }

    fn evaluated_parts(&self, whole: Child) -> impl DoubleEndedIterator<Item = Child> {
        self.parts(whole).into_iter().filter(|part| !matches!(part, Child::Definition(_)))
    }

    /// The definition that a part names, or the types of the fields of the constructors that it names. A prefix in a
    /// section uses its duration function.
    fn referents(&self, part: Child) -> Vec<Child> {
        let fields = |id: &ConstructorId| self[*id].fields.iter().map(|&field| Child::Expr(field));
        match part {
            Child::Expr(id) => match &self[id].kind {
                ExprKind::Name(Name::Definition(definition)) => vec![Child::Definition(*definition)],
                ExprKind::Name(Name::Constructor(constructor)) => fields(constructor).collect(),
                ExprKind::Prefix(_) => {
                    Vec::from_iter(self[id].section.and_then(|section| self[section].duration).map(Child::Definition))
                }
                _ => Vec::new(),
            },
            Child::Pattern(id) if let PatternKind::Constructor(constructor) = &self[id].kind => {
                fields(constructor).collect()
            }
            Child::Definition(id) => match &self[id].kind {
                DefinitionKind::Part { whole, .. } => vec![Child::Definition(*whole)],
                DefinitionKind::Datatype(constructors) => constructors.iter().flat_map(fields).collect(),
                DefinitionKind::Subtype(clauses) => {
                    clauses.iter().flat_map(|clause| fields(&clause.constructor)).collect()
                }
                _ => Vec::new(),
            },
            _ => Vec::new(),
        }
    }

    /// Each expression that `root` reaches through names, with each context in which it does. `enter(parent, child, c)`
    /// gives the context of a child whose parent has the context `c`.
    fn reach<C: Copy + Eq + Hash>(
        &self,
        root: ExprId,
        context: C,
        enter: impl Fn(&ExprKind, Child, C) -> C,
    ) -> Vec<(ExprId, C)> {
        let (mut reached, mut next) = (IndexSet::<(Child, C)>::from([(Child::Expr(root), context)]), 0);
        while let Some(&(whole, context)) = reached.get_index(next) {
            let inner = |part| if let Child::Expr(id) = whole { enter(&self[id].kind, part, context) } else { context };
            reached.extend(self.evaluated_parts(whole).chain(self.referents(whole)).map(|part| (part, inner(part))));
            next += 1;
        }
        reached
            .into_iter()
            .filter_map(|(part, context)| if let Child::Expr(id) = part { Some((id, context)) } else { None })
            .collect()
    }

    /// Each expression that `root` reaches through names, the nearest first.
    pub fn reached(&self, root: ExprId) -> impl Iterator<Item = ExprId> + use<> {
        self.reach(root, (), |_, _, ()| ()).into_iter().map(|(id, ())| id)
    }

    /// The channels called `tock` by which an expression may count time, the one at the top level first.
    pub fn tocks(&self, root: ExprId) -> Vec<ConstructorId> {
        let mut tocks: Vec<_> = self.channels().filter(|&id| self.is_tock(id)).collect();
        if tocks.len() > 1 {
            let mut used = HashSet::new();
            for id in self.reached(root) {
                let section = match self[id].kind {
                    ExprKind::Name(Name::Constructor(channel)) => {
                        used.insert(channel);
                        None
                    }
                    ExprKind::Name(Name::Definition(definition)) => self[definition].section,
                    ref kind => self[id].section.filter(|_| is_process(kind)),
                };
                used.extend(section.map(|section| self[section].tock));
            }
            tocks.retain(|tock| used.contains(tock));
            tocks.sort_by_key(|&tock| self[tock].name != "tock");
        }
        tocks
    }

    /// Whether `root` offers a timed prefix only while a timeout or a timed interrupt around it is running.
    pub fn is_always_timed_out(&self, root: ExprId, prefix: ExprId) -> bool {
        #[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash)]
        enum Bounded {
            No,
            UntilAnEvent,
            Throughout,
        }
        let is_wait = |id: ExprId| matches!(self[id].kind, ExprKind::Apply(name, _) if self[name].kind == ExprKind::Name(Name::Builtin(Builtin::Wait)));
        let enter = |whole: &ExprKind, part, bounded: Bounded| match whole {
            ExprKind::Compose(ProcessOperator::TimedInterrupt(_), left, _) if part == Child::Expr(*left) => {
                Bounded::Throughout
            }
            ExprKind::Compose(ProcessOperator::Timeout(_), left, _) if part == Child::Expr(*left) => {
                bounded.max(Bounded::UntilAnEvent)
            }
            ExprKind::Compose(ProcessOperator::Sequential, left, _) if part == Child::Expr(*left) || is_wait(*left) => {
                bounded
            }
            // An event may come first, if only that of a partner.
            ExprKind::Prefix(_) | ExprKind::Compose(..) | ExprKind::Chain(ChainOperator::Interleave, _)
                if bounded == Bounded::UntilAnEvent =>
            {
                Bounded::No
            }
            _ => bounded,
        };
        !self.reach(root, Bounded::No, enter).contains(&(prefix, Bounded::No))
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

//! Admission: a static check that processes only store the members of `{c..N}`, the *identities*, and compare them.
//!
//! In an admitted script, whether a value is in a set, and whether a state offers an event, depend only on the order
//! of the identities that are at hand. Nothing depends on how many others there are, and no set depends on order at
//! all. So renaming the identities of a term in an order-preserving way renames its transitions likewise.
//!
//! Constants that are used as identities are *pinned*: they, and all values below them, are never renamed.

mod generators;
mod refusal;
mod uses;

use foldhash::{HashMap, HashSet};

pub use self::refusal::Inadmissible;
use super::flavours::Flavours;
use super::store::{Form, Ty};
use crate::names::{
    Child, Collection, DefinitionId, DefinitionKind, ExprId, ExprKind, Head, Literal, Name, PatternId, Program,
};
use crate::source::Span;
use crate::stack::with_stack;

/// Every number that an admitted script writes or computes must be less than this. Identities may then lie above it.
pub const NUMBER_LIMIT: i64 = 1 << 61;

/// What an admitted script needs of its identities.
#[derive(Default)]
pub struct Admitted {
    /// Closed expressions whose values are pinned.
    pub constants: Vec<ExprId>,
    /// The integers of patterns, which are pinned too.
    pub literals: Vec<i64>,
    /// The `c` of each `{c..N}`.
    pub least: Vec<ExprId>,
    /// The most identities that one event holds.
    pub width: usize,
}

type Admissible<T = ()> = Result<T, (Inadmissible, Span)>;

/// Checks all that `processes` use, where `size` is the definition of `N`.
pub fn admit(program: &Program, size: DefinitionId, processes: &[ExprId]) -> Admissible<Admitted> {
    let (plain, ranges) = without_size(program, size);
    let flavours = Flavours::infer(&plain, processes).map_err(|span| (Inadmissible::Untyped, span))?;
    let expressions: HashMap<_, _> = flavours.log.expressions.iter().copied().collect();
    let member = |range: &ExprId| expressions.get(range).map(|&set| flavours.store.children(set)[0]);
    let identities = ranges.iter().filter_map(member).map(|ty| flavours.store.resolve(ty)).collect();
    let patterns = flavours.log.patterns.iter().copied().collect();
    let admission = Admission { program, size, flavours: &flavours, ranges, identities, expressions, patterns };
    admission.check_all()
}

/// A copy with no annotations, in which each `{c..N}` ends at a literal, and those ranges. Any `N` left is misplaced.
fn without_size(program: &Program, size: DefinitionId) -> (Program, HashSet<ExprId>) {
    let (mut plain, mut ranges) = (program.clone(), HashSet::default());
    plain.definitions.iter_mut().for_each(|definition| definition.annotation = None);
    plain.constructors.iter_mut().for_each(|constructor| constructor.annotation = None);
    for (id, expr) in (0..).map(ExprId).zip(&program.exprs) {
        if let ExprKind::Collection { kind: Collection::Set, head: Head::Range(_, Some(top)), statements } = &expr.kind
            && statements.is_empty()
            && stands_for(program, *top, size)
        {
            plain[*top].kind = ExprKind::Literal(Literal::Int(0));
            ranges.insert(id);
        }
    }
    (plain, ranges)
}

/// Whether an expression is the name of `constant`, or of another name for it.
fn stands_for(program: &Program, expr: ExprId, constant: DefinitionId) -> bool {
    let named = |id: ExprId| if let ExprKind::Name(Name::Definition(id)) = program[id].kind { Some(id) } else { None };
    let next =
        |&id: &DefinitionId| if let DefinitionKind::Value(value) = program[id].kind { named(value) } else { None };
    std::iter::successors(named(expr), next).take(program.definitions.len()).any(|id| id == constant)
}

struct Admission<'a> {
    program: &'a Program,
    size: DefinitionId,
    flavours: &'a Flavours,
    /// Each `{c..N}`.
    ranges: HashSet<ExprId>,
    /// The flavours of their members.
    identities: HashSet<Ty>,
    expressions: HashMap<ExprId, Ty>,
    patterns: HashMap<PatternId, Ty>,
}

impl Admission<'_> {
    fn form(&self, ty: Ty) -> Form {
        self.flavours.store.form(ty)
    }

    fn is_identity(&self, ty: Ty) -> bool {
        self.identities.contains(&self.flavours.store.resolve(ty))
    }

    /// Any process or function may have captured one.
    fn may_hold_identity(&self, ty: Ty) -> bool {
        self.flavours
            .contains(ty, |part| self.is_identity(part) || matches!(self.form(part), Form::Proc | Form::Function))
    }

    /// To compare such a set with another could count the identities.
    fn may_hold_set_of_identities(&self, ty: Ty) -> bool {
        self.flavours.contains(ty, |part| self.form(part) == Form::Set && self.may_hold_identity(part))
    }

    /// Whether an expression has one value, whatever the variables and `N` are.
    fn is_constant(&self, expr: ExprId) -> bool {
        let mut is_closed = true;
        self.program.walk(Child::Expr(expr), |part| {
            is_closed &= match part {
                Child::Expr(id) => match self.program[id].kind {
                    ExprKind::Name(Name::Variable(_)) => false,
                    ExprKind::Name(Name::Definition(id)) => !self.program[id].local,
                    _ => true,
                },
                _ => true,
            }
        });
        is_closed && self.program.use_of(&[self.size], expr).is_none()
    }

    /// The most identities in a value of this type, or `None` if there is no bound or some are in a set.
    fn width(&self, ty: Ty, enclosing: &mut Vec<Ty>) -> Option<usize> {
        let ty = self.flavours.store.resolve(ty);
        match self.form(ty) {
            _ if !self.may_hold_identity(ty) => Some(0),
            _ if enclosing.contains(&ty) => None,
            Form::Int => Some(1),
            form @ (Form::Tuple | Form::Dotted | Form::Datatype(_) | Form::Event) => {
                enclosing.push(ty);
                let parts = self.flavours.parts(ty).into_iter();
                let widths: Vec<_> =
                    parts.map(|part| with_stack(|| self.width(part, enclosing))).collect::<Option<_>>()?;
                enclosing.pop();
                if matches!(form, Form::Tuple | Form::Dotted) {
                    Some(widths.iter().sum())
                } else {
                    widths.into_iter().max()
                }
            }
            _ => None,
        }
    }
}

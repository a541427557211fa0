//! Inference with a *flavour* on each `Int`, which tells apart the integers that can never flow into one another.
//!
//! Each place that makes an integer gets a node of its own, and unifying two such nodes links them. They are ground,
//! so a flavour is never generalised. A polymorphic definition is not checked again for each use. Its variables
//! remember their instances instead, and a question about its types is asked of them all.

use foldhash::{HashMap, HashSet};
use itertools::Itertools;

use super::checker::{Inference, Tables};
use super::message::Reason;
use super::order::{self, TopLevel};
use super::store::{Form, Ty, TypeArena};
use crate::names::{Builtin, ConstructorId, ExprId, ExprKind, Name, PatternId, Program, VariableId};
use crate::source::Span;

#[derive(Clone, Debug, Default)]
pub struct FlavourLog {
    pub expressions: Vec<(ExprId, Ty)>,
    pub patterns: Vec<(PatternId, Ty)>,
    /// The operands of arithmetic, the bounds of ranges, and the delays.
    pub numbers: Vec<(ExprId, Ty)>,
    /// The copies that have been made of each generalised variable.
    pub instances: HashMap<Ty, Vec<Ty>>,
    /// Where a dot was dropped, or was left unsolved where no use would try it again.
    pub lost: Vec<Span>,
}

impl TypeArena {
    pub fn record(&mut self, write: impl FnOnce(&mut FlavourLog)) {
        self.log.as_deref_mut().map(write);
    }

    /// `Int`, with a new flavour if flavours are being inferred.
    pub fn int(&mut self) -> Ty {
        if self.log.is_some() { self.make(Form::Int, &[]) } else { Ty::INT }
    }

    /// The type of an expression that is used as a number.
    pub fn number(&mut self, expr: ExprId) -> Ty {
        let ty = self.int();
        self.record(|log| log.numbers.push((expr, ty)));
        ty
    }
}

/// The flavoured types of all that some processes use.
pub struct Flavours {
    pub store: TypeArena,
    pub log: FlavourLog,
    pub channels: Vec<ConstructorId>,
    tables: Tables,
}

impl Flavours {
    /// The program must have no annotations, since they would hide flows. The error is a place at which a flow may
    /// have been lost.
    pub fn infer(program: &Program, processes: &[ExprId]) -> Result<Flavours, Span> {
        let is_events = |id: ExprId| program[id].kind == ExprKind::Name(Name::Builtin(Builtin::Events));
        let uses_events = processes.iter().flat_map(|&root| program.reached(root)).any(is_events);
        let groups =
            order::groups_used_by(program, processes, &program.channels().filter(|_| uses_events).collect_vec());
        let (mut store, mut tables) = (TypeArena::with_primitives(), Tables::default());
        store.log = Some(Box::default());
        let mut checker = Inference::new(program, &mut store, &mut tables);
        groups.iter().for_each(|group| checker.check_group(group));
        for &process in processes {
            checker.check(process, Ty::PROC, Reason::Plain);
            checker.close(program[process].span).abandon(checker.store);
        }
        let (Ok(faults) | Err(faults)) = checker.finish();
        if let Some(fault) = faults.first() {
            return Err(fault.span().unwrap_or(program[processes[0]].span));
        }
        let channel = |declaration| if let TopLevel::Channel(id) = declaration { Some(id) } else { None };
        let channels = groups.into_iter().flatten().filter_map(channel).collect();
        let flavours = Flavours { log: *store.log.take().unwrap_or_default(), store, channels, tables };
        flavours.lost_flow(program).map_or(Ok(flavours), Err)
    }

    /// A dot that was never solved, or a type that was given up.
    fn lost_flow(&self, program: &Program) -> Option<Span> {
        let exprs = self.log.expressions.iter().map(|&(id, ty)| (program[id].span, ty));
        let mut typed = exprs.chain(self.log.patterns.iter().map(|&(id, ty)| (program[id].span, ty)));
        let mut seen = HashSet::default();
        let unknown = typed.find(|&(_, ty)| self.search(ty, &mut seen, |part| self.store.form(part) == Form::Any));
        self.log.lost.first().copied().or(unknown.map(|(span, _)| span))
    }

    pub fn of_variable(&self, id: VariableId) -> Option<Ty> {
        self.tables.variables[id.index()]
    }

    /// The types of all the fields of a channel or a constructor, as one.
    pub fn fields(&self, id: ConstructorId) -> Option<Ty> {
        self.store.children(self.tables.constructors[id.index()]?).first().copied()
    }

    /// The types that a value of this type may be made of, or may itself have.
    pub fn parts(&self, ty: Ty) -> Vec<Ty> {
        match self.store.form(ty) {
            Form::Variable => self.log.instances.get(&self.store.resolve(ty)).cloned().unwrap_or_default(),
            Form::Datatype(id) => self.store.datatype_fields.get(&id).cloned().unwrap_or_default(),
            Form::Event => self.channels.iter().filter_map(|&id| self.fields(id)).collect(),
            _ => self.store.children(ty).into_vec(),
        }
    }

    /// Whether a type or one of its parts, at any depth, is `wanted`.
    pub fn contains(&self, ty: Ty, wanted: impl Fn(Ty) -> bool) -> bool {
        self.search(ty, &mut HashSet::default(), wanted)
    }

    /// The first of some expressions whose type [contains](Self::contains) a part that is `wanted`.
    pub fn first_with(
        &self,
        mut exprs: impl Iterator<Item = (ExprId, Ty)>,
        wanted: impl Fn(Ty) -> bool,
    ) -> Option<ExprId> {
        let mut seen = HashSet::default();
        exprs.find(|&(_, ty)| self.search(ty, &mut seen, &wanted)).map(|(expr, _)| expr)
    }

    fn search(&self, ty: Ty, seen: &mut HashSet<Ty>, wanted: impl Fn(Ty) -> bool) -> bool {
        let mut pending = vec![ty];
        while let Some(ty) = pending.pop().map(|ty| self.store.resolve(ty)) {
            crate::limits::checkpoint(1, super::PHASE);
            match seen.insert(ty) {
                true if wanted(ty) => return true,
                true => pending.extend(self.parts(ty)),
                false => {}
            }
        }
        false
    }
}

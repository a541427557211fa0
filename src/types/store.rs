//! Types as a graph in one arena.
//!
//! Parts are shared and never copied, so a type whose text is exponential stays small. What sharing cannot save is
//! bounded by a budget of steps: once that is spent every operation gives up at once, and the script is refused.

use foldhash::HashMap;
use smallvec::{SmallVec, smallvec};

use super::PHASE;
use super::dots::DotQueue;
use super::flavours::FlavourLog;
use crate::limits::checkpoint;
use crate::names::{Constraint, DefinitionId, TypeVariableId};
use crate::stack::with_stack;

/// A type in a [`TypeArena`].
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Ty(u32);

pub type Tys = SmallVec<[Ty; 4]>;

/// The outermost form of a type.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Form {
    /// Not known yet.
    Variable,
    /// A variable of an annotation, inside the definition that it describes.
    Rigid(TypeVariableId),
    /// Agrees with everything. It stands where an error has been reported, and for what cannot be found out.
    Any,
    Int,
    Bool,
    Char,
    Event,
    Proc,
    Datatype(DefinitionId),
    Set,
    Sequence,
    Tuple,
    /// Its children are the key and the value.
    Map,
    /// Its children are the parameters and then the result.
    Function,
    /// `a.b.c`. No child is a variable or dotted, and only the last may be partial.
    Dotted,
    /// `a => b`. Its children are all the missing fields as one type, and the result.
    Partial,
}

/// A set of classes such as `Eq`.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Classes(u8);

impl Classes {
    const ALL: [Constraint; 5] =
        [Constraint::Ord, Constraint::Eq, Constraint::Set, Constraint::Complete, Constraint::Yieldable];

    pub fn contains(self, class: Constraint) -> bool {
        self.0 & 1 << class as u8 != 0
    }

    pub fn set(&mut self, class: Constraint, member: bool) {
        self.0 = self.0 & !(1 << class as u8) | u8::from(member) << class as u8;
    }

    pub fn iter(self) -> impl Iterator<Item = Constraint> {
        Self::ALL.into_iter().filter(move |&class| self.contains(class))
    }
}

#[derive(Clone, Debug)]
struct TypeCell {
    form: Form,
    /// What a variable has been bound to, or else the node itself.
    link: Ty,
    first_child: u32,
    child_count: u32,
    /// The classes that a variable must belong to, or that any other type is known to.
    classes: Classes,
    /// Known to hold no variable, rigid or not.
    ground: bool,
    /// The last search that came here.
    visit: u32,
}

#[derive(Clone, Debug, Default)]
pub struct TypeArena {
    nodes: Vec<TypeCell>,
    children: Vec<Ty>,
    visit: u32,
    pub steps_left: u64,
    /// The types of the fields of all the constructors of each datatype.
    pub datatype_fields: HashMap<DefinitionId, Vec<Ty>>,
    pub queue: DotQueue,
    /// Present only while flavours are inferred.
    pub log: Option<Box<FlavourLog>>,
}

impl Ty {
    pub const ANY: Ty = Ty(0);
    pub const INT: Ty = Ty(1);
    pub const BOOL: Ty = Ty(2);
    pub const CHAR: Ty = Ty(3);
    pub const EVENT: Ty = Ty(4);
    pub const PROC: Ty = Ty(5);
    /// `{Event}`
    pub const EVENTS: Ty = Ty(6);
}

impl TypeArena {
    /// Starts with the types that the constants of [`Ty`] stand for.
    pub fn with_primitives() -> TypeArena {
        let mut store = TypeArena::default();
        for form in [Form::Any, Form::Int, Form::Bool, Form::Char, Form::Event, Form::Proc] {
            store.make(form, &[]);
        }
        store.make(Form::Set, &[Ty::EVENT]);
        store
    }

    pub fn make(&mut self, form: Form, children: &[Ty]) -> Ty {
        checkpoint(1, PHASE);
        let ty = Ty(self.nodes.len() as u32);
        let ground = !matches!(form, Form::Variable | Form::Rigid(_)) && children.iter().all(|&ty| self.is_ground(ty));
        let (first_child, child_count) = (self.children.len() as u32, children.len() as u32);
        self.children.extend_from_slice(children);
        self.nodes.push(TypeCell { form, link: ty, first_child, child_count, classes: Classes(0), ground, visit: 0 });
        ty
    }

    pub fn variable(&mut self) -> Ty {
        self.make(Form::Variable, &[])
    }

    pub fn variables(&mut self, count: usize) -> Tys {
        (0..count).map(|_| self.variable()).collect()
    }

    pub fn function(&mut self, parameters: &[Ty], result: Ty) -> Ty {
        let children: Tys = parameters.iter().copied().chain([result]).collect();
        self.make(Form::Function, &children)
    }

    /// One component or more, side by side. Unless there is only one, they must be fit for [`Form::Dotted`].
    pub fn dotted(&mut self, components: &[Ty]) -> Ty {
        if let [only] = components { *only } else { self.make(Form::Dotted, components) }
    }

    /// The type at the end of the links.
    pub fn resolve(&self, mut ty: Ty) -> Ty {
        while self.nodes[ty.0 as usize].link != ty {
            ty = self.nodes[ty.0 as usize].link;
        }
        ty
    }

    /// As [`TypeArena::resolve`], and shortens the way for the next time.
    pub fn compress(&mut self, mut ty: Ty) -> Ty {
        let end = self.resolve(ty);
        while ty != end {
            ty = std::mem::replace(&mut self.nodes[ty.0 as usize].link, end);
        }
        end
    }

    /// Makes an unbound variable stand for `ty`, with no checks.
    pub fn link(&mut self, variable: Ty, ty: Ty) {
        self.node_mut(variable).link = ty;
    }

    fn node(&self, ty: Ty) -> &TypeCell {
        &self.nodes[self.resolve(ty).0 as usize]
    }

    fn node_mut(&mut self, ty: Ty) -> &mut TypeCell {
        let index = self.compress(ty).0 as usize;
        &mut self.nodes[index]
    }

    pub fn form(&self, ty: Ty) -> Form {
        self.node(ty).form
    }

    pub fn is_variable(&self, ty: Ty) -> bool {
        self.form(ty) == Form::Variable
    }

    pub fn is_ground(&self, ty: Ty) -> bool {
        self.node(ty).ground
    }

    pub fn children(&self, ty: Ty) -> Tys {
        let node = self.node(ty);
        Tys::from_slice(&self.children[node.first_child as usize..][..node.child_count as usize])
    }

    /// The types between the dots, or else the type itself.
    pub fn components(&self, ty: Ty) -> Tys {
        if self.form(ty) == Form::Dotted { self.children(ty) } else { smallvec![ty] }
    }

    pub fn classes(&self, ty: Ty) -> Classes {
        self.node(ty).classes
    }

    pub fn classes_mut(&mut self, ty: Ty) -> &mut Classes {
        &mut self.node_mut(ty).classes
    }

    /// The variables in some types, rigid ones included, each once and from left to right.
    pub fn free_variables(&mut self, types: impl IntoIterator<Item = Ty>) -> Tys {
        self.visit += 1;
        let mut found = Tys::new();
        for ty in types {
            self.collect_variables(ty, &mut found);
        }
        found
    }

    /// Also marks what turns out to be ground, so that no later search enters it.
    fn collect_variables(&mut self, ty: Ty, found: &mut Tys) {
        let (ty, visit) = (self.compress(ty), self.visit);
        if self.is_ground(ty) || std::mem::replace(&mut self.node_mut(ty).visit, visit) == visit {
            return;
        }
        if matches!(self.form(ty), Form::Variable | Form::Rigid(_)) {
            return found.push(ty);
        }
        let children = self.children(ty);
        if self.spend(children.len()) {
            with_stack(|| children.iter().for_each(|&child| self.collect_variables(child, found)));
            self.node_mut(ty).ground = children.iter().all(|&child| self.is_ground(child));
        }
    }

    /// Counts some steps, and says whether the work may go on.
    pub fn spend(&mut self, steps: usize) -> bool {
        checkpoint(steps, PHASE);
        self.steps_left = self.steps_left.saturating_sub(steps as u64);
        self.steps_left > 0
    }
}

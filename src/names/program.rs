//! The resolved program: arenas that only grow, so an id stays valid and dropping a deep tree needs no stack.

use std::sync::OnceLock;

use super::load::Environment;
use super::{Constructor, Definition, Expr, Mentions, Pattern, Query, Section, Type, Variable};
use crate::ids::{ids, indexed};

macro_rules! arenas {
    ($($id:ident => $field:ident: $item:ty,)*) => {
        /// A script with all its names resolved. Index it with any kind of id.
        #[derive(Clone, Debug, Default)]
        pub struct Program {
            $(pub $field: Vec<$item>,)*
            /// Assertions and prints, in the order written.
            pub queries: Vec<Query>,
            pub(super) environment: Environment,
            /// By definition, worked out when first needed.
            pub(super) mentions: OnceLock<Vec<Mentions>>,
        }

        /// How much a program held at some moment.
        #[derive(Clone, Copy)]
        pub(super) struct ArenaSizes {
            $($field: usize,)*
            queries: usize,
        }

        impl Program {
            pub(super) fn extent(&self) -> ArenaSizes {
                ArenaSizes { $($field: self.$field.len(),)* queries: self.queries.len() }
            }

            /// Forgets all that was added since `extent`.
            pub(super) fn truncate(&mut self, extent: ArenaSizes) {
                $(self.$field.truncate(extent.$field);)*
                self.queries.truncate(extent.queries);
            }
        }

        ids!($($id),*);
        indexed!(Program { $($id => $field: $item),* });
    };
}

arenas! {
    ExprId => exprs: Expr,
    PatternId => patterns: Pattern,
    VariableId => variables: Variable,
    DefinitionId => definitions: Definition,
    ConstructorId => constructors: Constructor,
    SectionId => sections: Section,
    TypeId => types: Type,
    TypeVariableId => type_variables: Variable,
}

impl Program {
    /// Every definition, local ones included.
    pub fn definition_ids(&self) -> impl Iterator<Item = DefinitionId> + use<> {
        (0..self.definitions.len() as u32).map(DefinitionId)
    }

    /// Channels and constructors, in the order of their declarations.
    pub fn constructor_ids(&self) -> impl Iterator<Item = ConstructorId> + use<> {
        (0..self.constructors.len() as u32).map(ConstructorId)
    }

    /// The channels whose events make up `Events`.
    pub fn channels(&self) -> impl Iterator<Item = ConstructorId> {
        self.constructor_ids().filter(|&id| self[id].datatype.is_none() && !self[id].template)
    }
}

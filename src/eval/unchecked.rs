//! Dotted values that lie outside a field, where FDR4 makes no range check.
//!
//! FDR4 takes any name of a set of datatype values or events for the whole type, even that of a subtype. If every
//! field of a constructor is such a "whole" type, a dot that names it and fills every field is not checked, and
//! published models rely on that in their alphabets. Here such a value equals only itself: it is in no `{| c |}` and
//! no datatype, and a process that offers it is an error.

use hashbrown::HashMap;

use super::Evaluator;
use super::code::Ir;
use super::dot::DotId;
use super::error::{EvalError, Fallible};
use super::set::SetKind;
use super::value::Value;
use crate::names::{Builtin, ExprId, ExprKind, Name};
use crate::stack::with_stack;
use crate::term::Word;

/// The dots that were made unchecked, by the prefix and the value that does not fit it.
pub type Outside = HashMap<(DotId, Word), DotId>;

impl Evaluator {
    /// Goes on with `begun.part.rest`, whose first dot gave `fault`.
    #[cold]
    pub(super) fn finish_unchecked(
        &mut self,
        begun: DotId,
        part: &Value,
        rest: &[Ir],
        fault: EvalError,
    ) -> Fallible<Value> {
        let mut whole = self.extend_unchecked(begun, part)?;
        for node in rest {
            let part = self.eval_plain(node)?;
            whole = self.extend_unchecked(whole, &part)?;
        }
        if self.dots[whole].complete { Ok(Value::Dot(whole)) } else { Err(fault) }
    }

    fn extend_unchecked(&mut self, prefix: DotId, part: &Value) -> Fallible<DotId> {
        let node = self.dots[prefix];
        if let Some(list) = self.as_list(part) {
            return self.fields_of(list).iter().try_fold(prefix, |prefix, field| self.extend_unchecked(prefix, field));
        }
        if let Some(field) = node.open_field() {
            let field = with_stack(|| self.extend_unchecked(field, part))?;
            return self.extend_unchecked(node.parent, &Value::Dot(field));
        }
        match (self.extend(prefix, part), node.head) {
            (Err(fault), Some(head)) if fault.is_outside() && self.are_whole_types(&self.program[head].fields) => {
                let (word, complete) = (self.word(part), node.length as usize + 1 == self.declared_fields(head)?.len());
                Ok(*self
                    .outside
                    .entry((prefix, word))
                    .or_insert_with(|| self.dots.push_outside(prefix, word, complete)))
            }
            (result, _) => result,
        }
    }

    /// Makes the check that was left out, for a value that a process offers.
    pub(super) fn check_fields(&mut self, id: DotId) -> Fallible<()> {
        let Some(head) = self.dots[id].head.filter(|_| self.dots[id].outside) else { return Ok(()) };
        self.fields_of(id).iter().try_fold(self.dots.root(head), |prefix, field| self.extend(prefix, field)).map(drop)
    }

    /// As [`Self::check_fields`], for every member of a set. Such a value is in a marked set only by its own mark.
    pub(super) fn check_members(&mut self, set: &Value) -> Fallible<()> {
        let written: Vec<DotId> = match set.set_kind().filter(|_| !self.outside.is_empty()) {
            Some(SetKind::Listed(members)) => members.iter().filter_map(Value::as_dot).collect(),
            Some(SetKind::Marked(marks)) => marks.iter().map(|mark| mark.0).collect(),
            Some(_) => self.unordered(set)?.filter_map(|member| member.as_dot()).collect(),
            None => Vec::new(),
        };
        written.into_iter().try_for_each(|id| self.check_fields(id))
    }

    fn are_whole_types(&self, fields: &[ExprId]) -> bool {
        use Builtin::*;
        fields.iter().all(|&field| match &self.program[field].kind {
            ExprKind::Name(Name::Builtin(builtin)) => matches!(builtin, Bool | Char | Events | Int | Proc),
            ExprKind::Name(Name::Definition(id)) => self.types.is_set_of_constructed(*id),
            ExprKind::Tuple(parts) | ExprKind::Dot(parts) => with_stack(|| self.are_whole_types(parts)),
            ExprKind::Apply(function, arguments) => {
                matches!(self.program[*function].kind, ExprKind::Name(Name::Builtin(Subsets | Sequences)))
                    && with_stack(|| self.are_whole_types(arguments))
            }
            _ => false,
        })
    }
}

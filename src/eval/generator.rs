//! Generators and guards, and set comprehensions.

use super::Evaluator;
use super::code::{Ir, ItemKind, Matcher, SetComprehension};
use super::error::{EvalError, Fallible};
use super::set::{self, Members, SET_LIMIT};
use super::value::Value;
use crate::stack::with_stack;
use crate::syntax::{Head, StatementOf};

/// The order in which a generator draws from a set.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Order {
    Script,
    Any,
}

pub type Visit<'a> = &'a mut dyn FnMut(&mut Evaluator) -> Fallible<()>;

impl Evaluator {
    /// Calls `visit` for each binding of the statements.
    pub(super) fn each(&mut self, statements: &[StatementOf<Ir, Matcher>], order: Order, visit: Visit) -> Fallible<()> {
        for (index, statement) in statements.iter().enumerate() {
            match statement {
                StatementOf::Guard(guard) if self.test(guard)? => {}
                StatementOf::Guard(_) => return Ok(()),
                StatementOf::Generator(pattern, source) => {
                    return with_stack(|| self.generate(pattern, source, &statements[index + 1..], order, visit));
                }
            }
        }
        visit(self)
    }

    fn generate(
        &mut self,
        pattern: &Matcher,
        source: &Ir,
        rest: &[StatementOf<Ir, Matcher>],
        order: Order,
        visit: Visit,
    ) -> Fallible<()> {
        for member in self.draw(source, order)? {
            self.spend(1, "the results of a generator")?;
            if self.matches(pattern, member)? {
                self.each(rest, order, visit)?;
            }
        }
        Ok(())
    }

    /// The members of a set, or the elements of a sequence.
    #[inline]
    pub(super) fn draw(&mut self, source: &Ir, order: Order) -> Fallible<Members> {
        let members = match self.eval(source)? {
            sequence @ Value::Sequence(..) => self.elements(&sequence).map(|all| Members::Listed(all.into(), 0)),
            set if order == Order::Script => self.ordered(&set),
            set => self.unordered(&set),
        };
        members.map_err(|fault| fault.at(source.span))
    }

    #[inline(never)]
    pub(super) fn build_set(&mut self, comprehension: &SetComprehension) -> Fallible<Value> {
        let (mut found, mut next_sweep) = (Vec::new(), 1 << 16);
        self.each(&comprehension.statements, Order::Any, &mut |this| {
            this.emit(comprehension, &mut found)?;
            // Repeats are swept out as they mount up, so that memory follows the size of the set.
            if found.len() > next_sweep {
                this.watched(found.len(), "a set", || found.sort())?;
                found.dedup();
                next_sweep = next_sweep.max(2 * found.len());
                this.reserve(found.len(), "a set")?;
                if found.len() as u64 > SET_LIMIT {
                    return Err(EvalError::script(format!("this set has more than {SET_LIMIT} members")));
                }
            }
            Ok(())
        })?;
        match (&comprehension.head, comprehension.of) {
            (Head::Range(..), _) | (_, ItemKind::Sets) => self.union_all(found),
            (_, ItemKind::Members) => self.collect_set(found),
            (_, ItemKind::Prefixes) => {
                let prefixes = found.iter().map(|item| self.as_prefix(item)).collect::<Fallible<_>>()?;
                self.union_of_productions(prefixes)
            }
        }
    }

    fn emit(&mut self, comprehension: &SetComprehension, found: &mut Vec<Value>) -> Fallible<()> {
        match &comprehension.head {
            Head::Range(first, None) => found.push(set::range(self.int(first)?, i64::MAX)),
            Head::Range(first, Some(last)) => {
                let (first, last) = (self.int(first)?, self.int(last)?);
                found.push(self.closed_range(first, last));
            }
            Head::Items(items) => {
                for item in items {
                    found.push(if comprehension.of == ItemKind::Sets {
                        self.eval(item)?
                    } else {
                        self.eval_plain(item)?
                    });
                }
            }
        }
        Ok(())
    }
}

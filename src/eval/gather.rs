//! Generators and guards, and the sets that are gathered from them.

use super::code::{Gathered, Gathering, Head, Node, Pattern, Statement};
use super::error::{Fallible, Fault};
use super::set::{self, Members, SET_LIMIT};
use super::value::Value;
use super::{Evaluator, deep};

/// The order in which a generator draws from a set.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Order {
    Script,
    Any,
}

pub type Visit<'a> = &'a mut dyn FnMut(&mut Evaluator) -> Fallible<()>;

impl Evaluator {
    /// Calls `visit` for each binding of the statements.
    pub(super) fn each(&mut self, statements: &[Statement], order: Order, visit: Visit) -> Fallible<()> {
        for (index, statement) in statements.iter().enumerate() {
            match statement {
                Statement::Guard(guard) if self.test(guard)? => {}
                Statement::Guard(_) => return Ok(()),
                Statement::Generator(pattern, source) => {
                    return deep(|| self.generate(pattern, source, &statements[index + 1..], order, visit));
                }
            }
        }
        visit(self)
    }

    fn generate(
        &mut self,
        pattern: &Pattern,
        source: &Node,
        rest: &[Statement],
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
    pub(super) fn draw(&mut self, source: &Node, order: Order) -> Fallible<Members> {
        let members = match self.eval(source)? {
            sequence @ Value::Sequence(..) => self.elements(&sequence).map(|all| Members::Listed(all.into(), 0)),
            set if order == Order::Script => self.ordered(&set),
            set => self.unordered(&set),
        };
        members.map_err(|fault| fault.at(source.span))
    }

    #[inline(never)]
    pub(super) fn gather(&mut self, gathering: &Gathering) -> Fallible<Value> {
        let (mut found, mut next_sweep) = (Vec::new(), 1 << 16);
        self.each(&gathering.statements, Order::Any, &mut |this| {
            this.emit(gathering, &mut found)?;
            // Repeats are swept out as they mount up, so that memory follows the size of the set.
            if found.len() > next_sweep {
                this.watched(found.len(), "a set", || found.sort())?;
                found.dedup();
                next_sweep = next_sweep.max(2 * found.len());
                this.reserve(found.len(), "a set")?;
                if found.len() as u64 > SET_LIMIT {
                    return Err(Fault::script(format!("this set has more than {SET_LIMIT} members")));
                }
            }
            Ok(())
        })?;
        match (&gathering.head, gathering.of) {
            (Head::Range(..), _) | (_, Gathered::Sets) => self.union_all(found),
            (_, Gathered::Members) => self.collect_set(found),
            (_, Gathered::Prefixes) => {
                let prefix =
                    |item: &Value| item.as_dot().ok_or_else(|| self.mismatch("a channel or a constructor", item));
                let prefixes = found.iter().map(prefix).collect::<Fallible<_>>()?;
                self.union_of_productions(prefixes)
            }
        }
    }

    fn emit(&mut self, gathering: &Gathering, found: &mut Vec<Value>) -> Fallible<()> {
        match &gathering.head {
            Head::Range(first, None) => found.push(set::range(self.int(first)?, i64::MAX)),
            Head::Range(first, Some(last)) => found.push(set::range(self.int(first)?, self.int(last)?)),
            Head::Items(items) => {
                for item in items {
                    found.push(if gathering.of == Gathered::Sets { self.eval(item)? } else { self.eval_plain(item)? });
                }
            }
        }
        Ok(())
    }
}

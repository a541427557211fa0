//! The built-in constants and functions.

pub(super) mod buffer;
mod map;
mod process;
mod relation;

use smallvec::SmallVec;

pub use self::process::compression;
use super::Evaluator;
use super::code::{Invocation, Ir, Op};
use super::dot::DotId;
use super::error::{EvalError, Fallible};
use super::set::{self, Operation, SetKind};
use super::value::{Items, Value};
use crate::names::Builtin::{self, *};
use crate::term::Term;

/// Which argument is a process, if any is.
pub fn process_argument(builtin: Builtin) -> Option<usize> {
    match builtin {
        Urgent => Some(1),
        TimedPriority | Prioritise | PrioritiseNoCache | PrioritisePartialOrder | Loop => Some(0),
        TraceWatchdog | FailureWatchdog => Some(0),
        _ => compression(builtin).map(|_| 0),
    }
}

pub fn yields_process(builtin: Builtin) -> bool {
    let makes_process = matches!(builtin, Run | Chaos | Buffer | WeakBuffer | SignalBuffer | Wait | WaitBetween);
    makes_process || process_argument(builtin).is_some()
}

impl Evaluator {
    pub(super) fn builtin_constant(&mut self, invocation: Invocation) -> Value {
        let term = match invocation.builtin {
            Int => return set::range(i64::MIN, i64::MAX),
            Bool => return set::of(vec![Value::Bool(false), Value::Bool(true)]),
            Char => return SetKind::Characters.into(),
            Proc => return SetKind::Processes.into(),
            Events => return self.all_events(),
            True | False => return Value::Bool(invocation.builtin == True),
            EmptyMap => return Value::map(Vec::new()),
            Stop => Term::Stop(invocation.tock),
            Skip => Term::Skip(invocation.tock),
            Div => Term::Div,
            Timestop => Term::Timestop,
            other => unreachable!("{other:?} is not a constant"),
        };
        Value::Process(self.intern(term))
    }

    fn all_events(&mut self) -> Value {
        let channels = || self.program.channels().map(|channel| self.dots.root(channel)).collect();
        self.all_events.get_or_insert_with(|| set::beginning_with(&self.dots, channels())).clone()
    }

    #[inline(never)]
    pub(super) fn run_builtin(&mut self, invocation: &Invocation, nodes: &[Ir]) -> Fallible<Value> {
        let builtin = invocation.builtin;
        let tolerated = if builtin == MapUpdate { Some(2) } else { process_argument(builtin) };
        let mut arguments = SmallVec::<[Value; 4]>::new();
        for (index, node) in nodes.iter().enumerate() {
            arguments.push(match (builtin, index) {
                (Member, 0) if !matches!(node.op, Op::Slot(_) | Op::Global(_)) => self.eval_plain(node)?,
                _ if tolerated == Some(index) => self.eval_or_defer(node)?,
                _ => self.eval(node)?,
            });
        }
        match builtin {
            _ if yields_process(builtin) => self.process_builtin(*invocation, &arguments).map(Value::Process),
            MapFromList | MapToList | MapLookup | MapMember | MapUpdate | MapDelete | MapUpdateMultiple => {
                self.map_builtin(builtin, &arguments)
            }
            MTransClose | RelationalImage | RelationalInverseImage | Transpose => {
                self.relation_builtin(builtin, &arguments)
            }
            Length | Null | Head | Tail | Concat | Elem | ToSet | Error | Show => {
                self.sequence_builtin(builtin, &arguments)
            }
            _ => self.set_builtin(builtin, &arguments),
        }
    }

    fn set_builtin(&mut self, builtin: Builtin, arguments: &[Value]) -> Fallible<Value> {
        let first = &arguments[0];
        if matches!(builtin, Subsets | Sequences | Maps) {
            arguments.iter().try_for_each(|argument| self.expect_set(argument))?;
        }
        Ok(match builtin {
            Union => self.combine(Operation::Union, first, &arguments[1])?,
            Inter => self.combine(Operation::Inter, first, &arguments[1])?,
            Diff => self.combine(Operation::Diff, first, &arguments[1])?,
            UnionAll => self.unordered(first).and_then(|sets| self.union_all(sets.collect()))?,
            InterAll => {
                let mut sets = self.unordered(first)?;
                let start = sets.next().unwrap_or(Value::EMPTY_SET);
                sets.try_fold(start, |common, set| self.combine(Operation::Inter, &common, &set))?
            }
            Member => Value::Bool(self.member(first, &arguments[1])?),
            Card => self.cardinality(first).and_then(|size| self.unreserved(size))?,
            Empty => Value::Bool(self.is_empty(first)?),
            ToSequence => {
                let members = self.ordered(first)?;
                self.reserve(members.len(), "a sequence")?;
                Value::sequence(members.collect::<Items>())
            }
            Subsets => SetKind::Subsets(first.clone()).into(),
            Sequences => SetKind::Sequences(first.clone()).into(),
            Maps => SetKind::Maps(first.clone(), arguments[1].clone()).into(),
            Extensions | Productions => {
                let prefix = self.as_prefix(first)?;
                if builtin == Extensions { self.extensions(prefix)? } else { self.union_of_productions(vec![prefix])? }
            }
            other => unreachable!("{other:?} is not a function on sets"),
        })
    }

    fn member(&mut self, value: &Value, set: &Value) -> Fallible<bool> {
        if let Value::Elapsed(range) = value
            && let Some(ranges) = set.ranges()
        {
            return range.is_member(&ranges);
        }
        let value = self.plain(value.clone())?;
        self.is_member(&value, set)
    }

    fn sequence_builtin(&mut self, builtin: Builtin, arguments: &[Value]) -> Fallible<Value> {
        let first = &arguments[0];
        match builtin {
            Length => self.length(first).map(Value::Int),
            Null => Ok(Value::Bool(self.split_first(first)?.is_none())),
            Head | Tail => match self.split_first(first)? {
                Some((head, tail)) => self.force(if builtin == Head { &head } else { &tail }),
                None => Err(EvalError::script(format!("the empty sequence has no `{}`", builtin.name()))),
            },
            Concat => self.concat(first),
            Elem => self.is_element(first, &arguments[1]).map(Value::Bool),
            ToSet => self.plain_elements(first).and_then(|members| self.collect_set(members)),
            Show => {
                let text = self.full_text(first)?;
                self.reserve(text.len(), "a sequence").map(|()| Value::string(&text))
            }
            Error => Err(EvalError::script(self.as_text(first)?)),
            other => unreachable!("{other:?} is not a function on sequences"),
        }
    }

    fn is_element(&mut self, wanted: &Value, sequence: &Value) -> Fallible<bool> {
        let absent = self.walk(sequence, |this, chunk, offset| {
            for (index, item) in chunk.elements.iter_from(offset).enumerate() {
                this.spend(usize::from(item.is_shared() || index % 8 == 7), "a comparison of values")?;
                if this.equal(wanted, item)? {
                    return Ok(false);
                }
            }
            Ok(true)
        })?;
        Ok(!absent)
    }

    fn plain_elements(&mut self, sequence: &Value) -> Fallible<Vec<Value>> {
        self.elements(sequence)?.into_iter().map(|element| self.plain(element)).collect()
    }

    fn as_text(&mut self, sequence: &Value) -> Fallible<String> {
        let elements = self.plain_elements(sequence)?;
        let character = |c: &Value| if let Value::Char(c) = c { Ok(*c) } else { Err(self.mismatch("a character", c)) };
        elements.iter().map(character).collect()
    }

    pub(super) fn as_int(&self, value: &Value) -> Fallible<i64> {
        if let Value::Int(n) = value { Ok(*n) } else { Err(self.mismatch("an integer", value)) }
    }

    pub(super) fn as_bool(&self, value: &Value) -> Fallible<bool> {
        if let Value::Bool(truth) = value { Ok(*truth) } else { Err(self.mismatch("true or false", value)) }
    }

    pub(super) fn as_prefix(&self, value: &Value) -> Fallible<DotId> {
        value.as_dot().ok_or_else(|| self.mismatch("a channel or a constructor", value))
    }

    /// The two parts of a pair, perhaps still delayed.
    fn as_pair(&mut self, value: &Value) -> Fallible<[Value; 2]> {
        match self.force(value)? {
            Value::Tuple(row) if row.items.len() == 2 => Ok([row.items[0].clone(), row.items[1].clone()]),
            other => Err(self.mismatch("a pair", &other)),
        }
    }

    pub(super) fn as_pairs(&mut self, set: &Value) -> Fallible<Vec<[Value; 2]>> {
        let members = self.ordered(set)?;
        self.reserve(2 * members.len(), "a relation")?;
        members.map(|member| self.as_pair(&member)).collect()
    }
}

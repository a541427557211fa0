//! Delayed values, each computed at most once.

use std::cell::RefCell;
use std::rc::Rc;

use super::code::{Comprehension, Delayed, Node, Op};
use super::error::{Fallible, Fault};
use super::value::{Items, Value};
use super::{Evaluator, deep};
use crate::term::CodeId;

#[derive(Debug)]
pub struct Thunk(RefCell<State>);

#[derive(Debug)]
enum State {
    Waiting(Task),
    Running,
    Done(Value),
}

#[derive(Debug)]
pub enum Task {
    /// An expression, with the values of the slots that it reads.
    Expression(Rc<Delayed>, Items),
    /// A definition without parameters, with what it captures.
    Definition(CodeId, Items),
    /// `s ^ t`
    Append(Value, Value),
    /// `concat(s)`
    Concat(Value),
    /// `<next..last>`, of which `produced` elements came before.
    Range { next: i64, last: Option<i64>, produced: usize },
    /// The rest of a sequence comprehension, with its frame.
    Comprehension(Rc<Comprehension>, Box<[Value]>),
}

impl From<Task> for Value {
    fn from(task: Task) -> Value {
        Value::Thunk(Rc::new(Thunk(RefCell::new(State::Waiting(task)))))
    }
}

impl Thunk {
    pub fn result(&self) -> Option<Value> {
        if let State::Done(value) = &*self.0.borrow() { Some(value.clone()) } else { None }
    }

    pub fn take_result(&mut self) -> Option<Value> {
        if let State::Done(value) = self.0.get_mut() { Some(std::mem::replace(value, Value::UNSET)) } else { None }
    }
}

impl Drop for Thunk {
    fn drop(&mut self) {
        if matches!(self.0.get_mut(), State::Waiting(_)) {
            deep(|| *self.0.get_mut() = State::Running);
        }
    }
}

impl Value {
    /// The value, if looking at it takes no evaluation.
    pub fn peek(&self) -> Option<Value> {
        if let Value::Thunk(thunk) = self { thunk.result() } else { Some(self.clone()) }
    }
}

impl Evaluator {
    /// Evaluates the outermost part of a value. The result is neither a thunk nor a failure.
    #[inline]
    pub(super) fn force(&mut self, value: &Value) -> Fallible<Value> {
        match value {
            Value::Thunk(thunk) => self.force_thunk(thunk),
            Value::Failed(id) => Err(self.error(*id).into()),
            _ => Ok(value.clone()),
        }
    }

    fn force_thunk(&mut self, thunk: &Thunk) -> Fallible<Value> {
        if let Some(value) = thunk.result() {
            return self.force(&value);
        }
        let State::Waiting(task) = thunk.0.replace(State::Running) else {
            return Err(Fault::script("this value is defined in terms of itself"));
        };
        let result = match self.nested(|this| this.perform(&task)) {
            // Other faults may have no place yet, and are worded by whoever made the demand.
            Err(fault) if matches!(task, Task::Definition(..)) => self.defer(fault).map(Value::Failed),
            result => result,
        };
        thunk.0.replace(result.as_ref().map_or(State::Waiting(task), |value| State::Done(value.clone())));
        result.and_then(|value| if let Value::Failed(_) = value { self.force(&value) } else { Ok(value) })
    }

    fn perform(&mut self, task: &Task) -> Fallible<Value> {
        match task {
            Task::Expression(delayed, values) => {
                let base = self.push_frame(&delayed.frame, values.iter().cloned());
                self.in_frame(base, |this| this.eval(&delayed.node))
            }
            Task::Definition(code, captured) => self.call_with(*code, captured.iter().cloned()),
            Task::Append(left, right) => {
                let left = self.force(left)?;
                self.append(left, right.clone())
            }
            Task::Concat(sequences) => self.concat(sequences),
            Task::Range { next, last, produced } => self.sequence_range(*next, *last, *produced),
            Task::Comprehension(comprehension, frame) => self.resume(comprehension, frame),
        }
    }

    /// The value of a node, without any work that could fail or take long.
    #[inline]
    pub(super) fn delay(&mut self, node: &Node) -> Value {
        match &node.op {
            Op::Slot(slot) => self.slot(*slot).clone(),
            Op::Constant(value) => value.clone(),
            Op::Delay(delayed) => self.glance(&delayed.node).unwrap_or_else(|| {
                let values = delayed.frame.read.iter().map(|&slot| self.slot(slot).clone()).collect();
                Task::Expression(delayed.clone(), values).into()
            }),
            _ => self.glance(node).expect("the compiler delays every operand that needs it"),
        }
    }

    /// The value of a node, if computing it is cheaper than putting it off.
    fn glance(&mut self, node: &Node) -> Option<Value> {
        match &node.op {
            Op::Slot(slot) => self.slot(*slot).peek(),
            Op::Constant(value) => Some(value.clone()),
            Op::Global(code) => Some(self.global(*code)).map(|value| value.peek().unwrap_or(value)),
            Op::Once(_, known) => known.get().cloned(),
            Op::Build(shape, parts) => Some(self.build(*shape, parts)),
            _ => self.scalar(node).value(),
        }
    }
}

//! Running compiled expressions. A result is in weak head normal form: its parts may still be delayed.

use super::Evaluator;
use super::code::{Bindings, Ir, Matcher, Op, SetProduct, Shape, Slot};
use super::error::{EvalError, Fallible};
use super::scalar::Scalar;
use super::set::{self, Operation, SetKind};
use super::value::{Items, Value, map_items, try_map_items};
use crate::names::Arithmetic;
use crate::stack::with_stack;

#[cold]
fn arithmetic_error(operator: Arithmetic, a: i64, b: i64) -> EvalError {
    let problem = if b == 0 { "divides by zero" } else { "overflows the 64 bits of an integer" };
    EvalError::script(format!("{a} {operator} {b} {problem}"))
}

#[inline]
fn exactly(operator: Arithmetic, a: i64, b: i64) -> Fallible<Value> {
    operator.apply(a, b).map(Value::Int).ok_or_else(|| arithmetic_error(operator, a, b))
}

impl Shape {
    pub fn make(self, parts: Items) -> Value {
        match self {
            Shape::Tuple => Value::tuple(parts),
            Shape::Sequence => Value::sequence(parts),
            Shape::Function(code) => Value::function(parts, code, 0),
        }
    }
}

impl Evaluator {
    #[inline(always)]
    pub(super) fn eval(&mut self, node: &Ir) -> Fallible<Value> {
        match self.scalar(node).value() {
            Some(value) => Ok(value),
            None => self.run(node).map_err(|fault| fault.at(node.span)),
        }
    }

    fn run(&mut self, node: &Ir) -> Fallible<Value> {
        match &node.op {
            Op::Constant(value) => Ok(value.clone()),
            Op::Slot(slot) => self.force_slot(*slot),
            Op::Global(code) => self.force_global(*code),
            Op::Shared(code, captured) => self.shared(*code, captured),
            Op::Once(inner, known) => match known.get() {
                Some(value) => Ok(value.clone()),
                None => self.eval(inner).map(|value| known.get_or_init(|| value).clone()),
            },
            Op::Deep(inner) => self.eval_deep(inner),
            Op::Delay(delayed) => self.eval(&delayed.node),
            Op::Fail(message) => Err(EvalError::script(message)),
            Op::Not(_) | Op::Compare(..) => self.decide(node).map(Value::Bool),
            Op::Arithmetic(operator, operands) => self.calculate(*operator, operands),
            Op::Unreserved(inner) => self.run_unreserved(inner),
            Op::Append(operands) => self.run_append(operands),
            Op::Combine(operation, operands) => self.run_combine(*operation, operands),
            Op::Singleton(member) => self.run_singleton(member),
            Op::Dot(parts) | Op::Construct(parts) => self.run_dot(parts, &node.op),
            Op::If(parts) => {
                let taken = if self.test(&parts[0])? { &parts[1] } else { &parts[2] };
                self.eval(taken)
            }
            Op::Let(bindings, body) => {
                self.bind(bindings);
                self.eval(body)
            }
            Op::Build(shape, parts) => Ok(self.build(*shape, parts)),
            Op::Call(code, inputs) => self.call(*code, inputs),
            Op::Suspend(code, inputs) => self.run_suspend(*code, inputs).map(Value::Process),
            Op::Apply(function, arguments) => self.run_apply(function, arguments),
            Op::Builtin(invocation, arguments) => self.run_builtin(invocation, arguments),
            Op::Set(comprehension) => self.build_set(comprehension),
            Op::Comprehension(comprehension) => self.comprehend(comprehension),
            Op::Map(parts) => self.run_map(parts),
            Op::Destructure(matching, slots) => self.destructure(&matching.0, &matching.1, slots),
            Op::Select(whole, index) => self.select(whole, *index),
            Op::Product(product, factors) => self.product(*product, factors),
            Op::Process(process) => self.run_process(process, node.span).map(Value::Process),
        }
    }

    #[inline(never)]
    fn eval_deep(&mut self, node: &Ir) -> Fallible<Value> {
        with_stack(|| self.eval(node))
    }

    /// Evaluates a node all the way down, without first delaying its parts.
    #[inline]
    pub(super) fn eval_plain(&mut self, node: &Ir) -> Fallible<Value> {
        match self.scalar(node).value() {
            Some(value) => Ok(value),
            None => self.run_plain(node).map_err(|fault| fault.at(node.span)),
        }
    }

    fn run_plain(&mut self, node: &Ir) -> Fallible<Value> {
        match &node.op {
            Op::Delay(delayed) => self.eval_plain(&delayed.node),
            Op::Build(shape @ (Shape::Tuple | Shape::Sequence), parts) => {
                Ok(shape.make(try_map_items(parts, |part| self.eval_plain(part))?))
            }
            _ => self.run(node).and_then(|value| self.plain(value)),
        }
    }

    /// Evaluates a node, and keeps an error for whatever uses the value.
    #[inline]
    pub(super) fn eval_or_defer(&mut self, node: &Ir) -> Fallible<Value> {
        self.eval(node).or_else(|fault| self.defer(fault).map(Value::Failed))
    }

    #[inline]
    pub(super) fn int(&mut self, node: &Ir) -> Fallible<i64> {
        match self.scalar(node) {
            Scalar::Int(n) => Ok(n),
            _ => self.run_int(node),
        }
    }

    #[inline(never)]
    fn run_int(&mut self, node: &Ir) -> Fallible<i64> {
        self.run(node).and_then(|value| self.as_int(&value)).map_err(|fault| fault.at(node.span))
    }

    #[inline]
    pub(super) fn test(&mut self, node: &Ir) -> Fallible<bool> {
        match self.scalar(node) {
            Scalar::Bool(truth) => Ok(truth != 0),
            _ => self.decide(node).map_err(|fault| fault.at(node.span)),
        }
    }

    #[inline(never)]
    fn decide(&mut self, node: &Ir) -> Fallible<bool> {
        match &node.op {
            Op::Not(operand) => self.test(operand).map(|truth| !truth),
            Op::Compare(comparison, operands) => {
                let (left, right) = (self.eval(&operands[0])?, self.eval(&operands[1])?);
                self.compare(*comparison, &left, &right)
            }
            _ => self.run(node).and_then(|value| self.as_bool(&value)),
        }
    }

    fn calculate(&mut self, operator: Arithmetic, operands: &[Ir; 2]) -> Fallible<Value> {
        if self.open.is_some() {
            let (left, right) = (self.eval(&operands[0])?, self.eval(&operands[1])?);
            if left.is_linear() || right.is_linear() {
                return self.calculate_forms(operator, &left, &right);
            }
            return exactly(operator, self.as_int(&left)?, self.as_int(&right)?);
        }
        exactly(operator, self.int(&operands[0])?, self.int(&operands[1])?)
    }

    #[inline(never)]
    fn run_combine(&mut self, operation: Operation, operands: &[Ir; 2]) -> Fallible<Value> {
        let (left, right) = (self.eval(&operands[0])?, self.eval(&operands[1])?);
        self.combine(operation, &left, &right)
    }

    #[inline(never)]
    fn run_singleton(&mut self, member: &Ir) -> Fallible<Value> {
        self.eval_plain(member).map(set::singleton)
    }

    #[inline(never)]
    fn run_append(&mut self, operands: &[Ir; 2]) -> Fallible<Value> {
        let (left, right) = (self.eval(&operands[0])?, self.delay(&operands[1]));
        self.append(left, right)
    }

    #[inline(never)]
    fn run_dot(&mut self, parts: &[Ir], op: &Op) -> Fallible<Value> {
        let mut value = self.eval_plain(&parts[0])?;
        for (index, part) in parts.iter().enumerate().skip(1) {
            let part = self.eval_plain(part)?;
            value = match (self.dot(&value, &part), &value, op) {
                (Err(fault), Value::Dot(begun), Op::Construct(_)) if fault.is_outside() => {
                    return self.finish_unchecked(*begun, &part, &parts[index + 1..], fault);
                }
                (dotted, ..) => Value::Dot(dotted?),
            };
        }
        Ok(value)
    }

    pub(super) fn bind(&mut self, bindings: &Bindings) {
        for (slot, node) in bindings {
            let value = self.delay(node);
            self.set_slot(*slot, value);
        }
    }

    #[inline(never)]
    pub(super) fn build(&mut self, shape: Shape, parts: &[Ir]) -> Value {
        shape.make(map_items(parts, |part| self.delay(part)))
    }

    #[inline(never)]
    fn run_map(&mut self, parts: &[Ir]) -> Fallible<Value> {
        let entry = |[key, value]: &[Ir; 2]| Ok((self.eval_plain(key)?, self.delay(value)));
        let entries = parts.as_chunks().0.iter().map(entry).collect::<Fallible<_>>()?;
        self.map_of(entries)
    }

    #[inline(never)]
    fn destructure(&mut self, pattern: &Matcher, value: &Ir, slots: &[Slot]) -> Fallible<Value> {
        let value = self.delay(value);
        if !self.matches(pattern, value.clone())? {
            return Err(EvalError::script(format!("{} does not match this pattern", self.brief(&value))));
        }
        Ok(Value::tuple(self.read_slots(slots)))
    }

    #[inline(never)]
    fn select(&mut self, whole: &Ir, index: usize) -> Fallible<Value> {
        match self.eval(whole)? {
            Value::Tuple(row) => self.force(&row.items[index]),
            other => Err(self.mismatch("a tuple", &other)),
        }
    }

    #[inline(never)]
    fn product(&mut self, product: SetProduct, factors: &[Ir]) -> Fallible<Value> {
        let factors = factors.iter().map(|factor| self.eval_set(factor)).collect::<Fallible<Vec<_>>>()?;
        match product {
            SetProduct::Tuples => Ok(SetKind::Tuples(factors.into()).into()),
            SetProduct::Dotted => Ok(set::dotted(factors)),
            SetProduct::Clause(constructor) => self.subtype_clause(constructor, &factors),
        }
    }

    pub(super) fn eval_set(&mut self, node: &Ir) -> Fallible<Value> {
        let set = self.eval(node)?;
        self.expect_set(&set).map(|()| set).map_err(|fault| fault.at(node.span))
    }
}

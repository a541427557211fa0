//! The fast path for expressions on integers, truth values, small sets and short sequences, which is most of what a
//! state computes.
//!
//! It works in registers, changes nothing and cannot fail. Wherever it gives up, the full evaluator takes over.

use super::Evaluator;
use super::code::{Ir, Op};
use super::dot::DotId;
use super::value::{Value, ValueForm};
use crate::names::Builtin;
use crate::term::Word;

/// Every payload has 64 bits, so that the whole is passed as a pair of registers.
#[derive(Clone, Copy)]
pub enum Scalar {
    Int(i64),
    Bool(u64),
    Dot(u64),
    Bits(u64),
    /// Anything else, or a value that is still delayed, or an error.
    Unknown,
}

use Scalar::{Bits, Bool, Dot, Int, Unknown};

impl Scalar {
    #[inline(always)]
    fn of(value: &Value) -> Scalar {
        match *value {
            Value::Int(n) => Int(n),
            Value::Bool(truth) => Bool(truth.into()),
            Value::Dot(id) => Dot(id.0.into()),
            Value::Bits(bits) => Bits(bits),
            _ => Unknown,
        }
    }

    #[inline(always)]
    pub fn value(self) -> Option<Value> {
        Some(match self {
            Int(n) => Value::Int(n),
            Bool(truth) => Value::Bool(truth != 0),
            Dot(id) => Value::Dot(DotId(id as u32)),
            Bits(bits) => Value::Bits(bits),
            Unknown => return None,
        })
    }

    #[inline(always)]
    pub fn word(self) -> Option<Word> {
        // A scalar's value owns nothing, and saying so spares a call to drop it.
        Word::inline(&std::mem::ManuallyDrop::new(self.value()?))
    }
}

impl Evaluator {
    #[inline(always)]
    pub(super) fn scalar(&self, node: &Ir) -> Scalar {
        match &node.op {
            Op::Slot(slot) => Scalar::of(self.slot(*slot)),
            Op::Constant(value) => Scalar::of(value),
            op if node.scalar => self.compound_scalar(op),
            _ => Unknown,
        }
    }

    fn compound_scalar(&self, op: &Op) -> Scalar {
        match op {
            Op::Global(code) => self.codes[*code].constant.as_ref().map_or(Unknown, Scalar::of),
            Op::Once(_, known) => known.get().map_or(Unknown, Scalar::of),
            Op::Not(operand) => match self.scalar(operand) {
                Bool(truth) => Bool(truth ^ 1),
                _ => Unknown,
            },
            Op::If(parts) => match self.scalar(&parts[0]) {
                Bool(truth) => self.scalar(&parts[2 - truth as usize]),
                _ => Unknown,
            },
            Op::Arithmetic(operator, operands) => match self.scalars(&operands[..]) {
                (Int(a), Int(b)) => operator.apply(a, b).map_or(Unknown, Int),
                _ => Unknown,
            },
            Op::Compare(comparison, operands) => match self.scalars(&operands[..]) {
                (Int(a), Int(b)) => Bool(comparison.holds(Some(a.cmp(&b))).into()),
                (Bool(a), Bool(b)) | (Dot(a), Dot(b)) | (Bits(a), Bits(b)) if comparison.is_equality() => {
                    Bool(comparison.holds(Some(a.cmp(&b))).into())
                }
                _ => Unknown,
            },
            Op::Combine(operation, operands) => match (self.small_set(&operands[0]), self.small_set(&operands[1])) {
                (Bits(a), Bits(b)) => Bits(operation.on_bits(a, b)),
                _ => Unknown,
            },
            Op::Singleton(member) => self.small_singleton(member),
            Op::Builtin(invocation, arguments) => self.builtin_scalar(invocation.builtin, arguments),
            _ => Unknown,
        }
    }

    /// As [`Self::scalar`], but with no call for the `{x}` that most unions and differences have.
    #[inline(always)]
    fn small_set(&self, node: &Ir) -> Scalar {
        if let Op::Singleton(member) = &node.op { self.small_singleton(member) } else { self.scalar(node) }
    }

    #[inline(always)]
    fn small_singleton(&self, member: &Ir) -> Scalar {
        if let Int(n @ 0..64) = self.scalar(member) { Bits(1 << n) } else { Unknown }
    }

    #[inline(never)]
    fn builtin_scalar(&self, builtin: Builtin, arguments: &[Ir]) -> Scalar {
        if let Some(elements) = arguments.last().and_then(|last| self.short_sequence(last)) {
            return match builtin {
                Builtin::Length => Int(elements.len() as i64),
                Builtin::Null => Bool(elements.is_empty().into()),
                Builtin::Head => elements.first().map_or(Unknown, Scalar::of),
                Builtin::Elem => {
                    self.scalar(&arguments[0]).value().map_or(Unknown, |x| Bool(elements.contains(&x).into()))
                }
                _ => Unknown,
            };
        }
        match (builtin, self.scalars(arguments)) {
            (Builtin::Member, (Int(n @ 0..64), Bits(bits))) => Bool(bits >> n & 1),
            (Builtin::Card, (Bits(bits), _)) => Int(bits.count_ones().into()),
            (Builtin::Empty, (Bits(bits), _)) => Bool((bits == 0).into()),
            _ => Unknown,
        }
    }

    /// The elements of a variable that holds a short sequence in normal form.
    #[inline]
    fn short_sequence(&self, node: &Ir) -> Option<&[Value]> {
        let Op::Slot(slot) = node.op else { return None };
        let Value::Sequence(chunk, offset) = self.slot(slot) else { return None };
        let elements = chunk.elements.as_array().filter(|_| chunk.form(0) == ValueForm::Plain)?;
        elements.get(*offset as usize..)
    }

    #[inline(always)]
    fn scalars(&self, operands: &[Ir]) -> (Scalar, Scalar) {
        match (self.scalar(&operands[0]), operands.get(1)) {
            (first @ Unknown, _) | (first, None) => (first, Unknown),
            (first, Some(second)) => (first, self.scalar(second)),
        }
    }
}

impl Op {
    /// Whether the fast path has any chance with this.
    pub fn may_be_scalar(&self) -> bool {
        let all = |operands: &[Ir]| operands.iter().all(|operand| operand.scalar);
        match self {
            Op::Slot(_) | Op::Global(_) | Op::Once(..) => true,
            Op::Constant(value) => !matches!(Scalar::of(value), Unknown),
            Op::Not(operand) | Op::Singleton(operand) => operand.scalar,
            Op::If(parts) => parts[0].scalar && (parts[1].scalar || parts[2].scalar),
            Op::Arithmetic(_, operands) | Op::Compare(_, operands) | Op::Combine(_, operands) => all(&operands[..]),
            Op::Builtin(invocation, arguments) => {
                let ends_with_variable = || matches!(arguments.last(), Some(Ir { op: Op::Slot(_), .. }));
                match invocation.builtin {
                    Builtin::Member | Builtin::Card | Builtin::Empty => all(arguments),
                    Builtin::Length | Builtin::Null | Builtin::Head | Builtin::Elem => {
                        ends_with_variable() && all(arguments)
                    }
                    _ => false,
                }
            }
            _ => false,
        }
    }
}

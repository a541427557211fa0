//! Open delays: integers that are known only as linear forms in some constants, the *parameters*.
//!
//! Evaluation stands for that at every point of one region of their values. A comparison that the region does not settle
//! fails as undecided. A form is never [plain](super::value::ValueForm::Plain), since two that differ may have one value.
//! So whatever needs to tell values apart by their structure refuses it.

use std::cmp::Ordering::{Equal, Greater, Less};
use std::sync::Arc;

use super::error::{EvalError, Fallible};
use super::value::Value;
use super::{Evaluator, IndexSet};
use crate::error::{Error, Result};
use crate::names::{Arithmetic, Comparator, DefinitionId, ExprId};
use crate::polyhedra::{LinearForm, Overflow, Polyhedron, Tableau};

const ADMITTED: &str =
    "an open delay can be added, subtracted, multiplied by a number, compared, passed on and waited for";

pub struct OpenDelays {
    names: Vec<String>,
    region: Tableau,
    forms: IndexSet<LinearForm>,
}

impl From<Overflow> for EvalError {
    fn from(overflow: Overflow) -> EvalError {
        Error::from(overflow).into()
    }
}

/// `None` unless the result is linear.
fn apply(operator: Arithmetic, left: &LinearForm, right: &LinearForm) -> Fallible<Option<LinearForm>> {
    Ok(Some(match (operator, left.as_constant(), right.as_constant()) {
        (Arithmetic::Add, ..) => left.combine(1, 1, right)?,
        (Arithmetic::Subtract, ..) => left.minus(right)?,
        (Arithmetic::Multiply, Some(factor), _) => right.times(factor)?,
        (Arithmetic::Multiply, _, Some(factor)) => left.times(factor)?,
        (Arithmetic::Divide, _, Some(divisor))
            if left.coefficients().iter().all(|&entry| Arithmetic::Modulo.apply(entry, divisor) == Some(0)) =>
        {
            let quotients = left.columns().iter().map(|&entry| operator.apply(entry, divisor));
            LinearForm::new(quotients.collect::<Option<_>>().ok_or(Overflow)?)
        }
        _ => return Ok(None),
    }))
}

impl Evaluator {
    /// Makes these constants the variables of `region`, in order. Nothing may have been evaluated yet.
    pub fn open_delays(&mut self, constants: &[DefinitionId], region: &Polyhedron) -> Result<()> {
        let names = constants.iter().map(|&constant| self.program[constant].name.to_string()).collect();
        self.guard_processes();
        self.open = Some(Box::new(OpenDelays { names, region: region.tableau()?, forms: IndexSet::default() }));
        for (column, &constant) in (1..).zip(constants) {
            let value = Value::Linear(self.form_number(LinearForm::variable(column)));
            self.bind_constant(constant, value);
        }
        Ok(())
    }

    fn opened(&self) -> &OpenDelays {
        self.open.as_ref().expect("a form exists only where delays are open")
    }

    fn form_number(&mut self, form: LinearForm) -> u32 {
        self.open.as_mut().expect("a form exists only where delays are open").forms.insert_full(form).0 as u32
    }

    /// What a delay in a term stands for. One that is negative is the complement of the number of its form.
    pub fn delay_form(&self, delay: i64) -> LinearForm {
        if delay < 0 { self.opened().forms[!delay as usize].clone() } else { LinearForm::constant(delay) }
    }

    /// Whether the region may have values at which a range of delays is empty, or begins below 0.
    pub fn may_be_broken(&self, earliest: i64, latest: i64) -> bool {
        let Some(open) = &self.open else { return false };
        let [earliest, latest] = [earliest, latest].map(|delay| self.delay_form(delay));
        let holds = |row: &LinearForm| open.region.implies(row).unwrap_or(false);
        !(holds(&earliest) && latest.minus(&earliest).is_ok_and(|width| holds(&width)))
    }

    /// Whether the region may have values at which a running timer has no length. Never so where no delay is open.
    pub fn may_be_zero(&self, delay: i64) -> bool {
        let is_positive = |open: &OpenDelays| open.region.implies(&self.delay_form(delay).plus(-1)?);
        self.open.as_deref().is_some_and(|open| !is_positive(open).unwrap_or(false))
    }

    pub(super) fn delay_text(&self, delay: i64) -> String {
        if delay < 0 { self.delay_form(delay).text(&self.opened().names) } else { delay.to_string() }
    }

    /// An integer as an open delay, even if it is a number. The search finds out where that is negative.
    pub(super) fn as_open_delay(&mut self, value: &Value) -> Fallible<i64> {
        self.as_form(value).map(|form| !i64::from(self.form_number(form)))
    }

    /// The value of an expression as an open delay, unless it is a number.
    pub fn open_delay(&mut self, expr: ExprId) -> Result<Option<i64>> {
        self.evaluate(expr, |this, value| value.is_linear().then(|| this.as_open_delay(value)).transpose())
    }

    fn as_form(&self, value: &Value) -> Fallible<LinearForm> {
        match *value {
            Value::Linear(number) => Ok(self.delay_form(!i64::from(number))),
            _ => self.as_int(value).map(LinearForm::constant),
        }
    }

    #[cold]
    pub(super) fn calculate_forms(&mut self, operator: Arithmetic, left: &Value, right: &Value) -> Fallible<Value> {
        let Some(form) = apply(operator, &self.as_form(left)?, &self.as_form(right)?)? else {
            let [left, right] = [left, right].map(|operand| self.brief(operand));
            let why = match operator {
                Arithmetic::Multiply => "one factor must be a number, so leave only the other open",
                Arithmetic::Divide => "the divisor must be a number that divides the coefficient of each open constant",
                _ => ADMITTED,
            };
            return Err(EvalError::script(format!("{left} {operator} {right} is not linear: {why}")));
        };
        Ok(form.as_constant().map_or_else(|| Value::Linear(self.form_number(form)), Value::Int))
    }

    #[cold]
    pub(super) fn compare_forms(&self, comparison: Comparator, left: &Value, right: &Value) -> Fallible<bool> {
        let excess = self.as_form(left)?.minus(&self.as_form(right)?)?;
        let [below, at, above] = [Less, Equal, Greater].map(|ordering| comparison.holds(Some(ordering)));
        if below != at && !self.settle(excess.clone())? {
            return Ok(below);
        }
        Ok(if above != at && self.settle(excess.plus(-1)?)? { above } else { at })
    }

    /// Whether a row holds, if that is the same all over the region.
    fn settle(&self, row: LinearForm) -> Fallible<bool> {
        let (region, row) = (&self.opened().region, row.tightened());
        let holds = region.implies(&row)?;
        if holds || region.implies(&row.negation()?)? { Ok(holds) } else { Err(Error::Undecided(Arc::new(row)).into()) }
    }

    /// The fault of using a value that is or holds a form where its very identity matters.
    #[cold]
    pub(super) fn needs_a_number(&self, value: &Value) -> EvalError {
        EvalError::script(format!(
            "{} is left open, but its value is needed here: {ADMITTED}; it cannot be in a set, an event or a pattern, \
             or be compared as part of another value",
            self.brief(value)
        ))
    }
}

//! Frames and calls. Code that yields a process is not run when it is called: the call itself is the term.

use smallvec::SmallVec;

use super::Evaluator;
use super::code::{Body, ClauseTable, CodeFor, FrameLayout, Ir, Op, Returns, Slot};
use super::error::{Cause, EvalError, Fallible, RECURSION_LIMIT};
use super::thunk::Deferred;
use super::value::{Items, Value, map_items};
use crate::stack::with_stack;
use crate::term::{Closure, CodeId, Elapsed, Term, TermId, Word};

/// Up to this depth every call keeps its frame, so that an error can name its callers.
const SHALLOW_DEPTH: u32 = 32;

impl Evaluator {
    #[inline]
    pub(super) fn slot(&self, slot: Slot) -> &Value {
        &self.stack[self.base + slot as usize]
    }

    #[inline]
    pub(super) fn set_slot(&mut self, slot: Slot, value: Value) {
        std::mem::replace(&mut self.stack[self.base + slot as usize], value).discard();
    }

    /// Where it can, it stores only the number. A value that is put together and then copied whole stalls the processor.
    #[inline(always)]
    pub(super) fn set_int(&mut self, slot: Slot, number: i64) {
        match &mut self.stack[self.base + slot as usize] {
            Value::Int(old) => *old = number,
            _ => self.set_slot(slot, Value::Int(number)),
        }
    }

    pub(super) fn force_slot(&mut self, slot: Slot) -> Fallible<Value> {
        match self.slot(slot).clone() {
            delayed @ (Value::Thunk(_) | Value::Failed(_)) => {
                self.force(&delayed).inspect(|value| self.set_slot(slot, value.clone()))
            }
            value => Ok(value),
        }
    }

    #[inline]
    pub(super) fn read_slots(&self, slots: &[Slot]) -> Items {
        map_items(slots, |&slot| self.slot(slot).clone())
    }

    /// Makes a frame for a delayed part, from the values of the slots that it reads, and gives its base.
    pub(super) fn push_frame(&mut self, frame: &FrameLayout, values: impl IntoIterator<Item = Value>) -> usize {
        let base = self.stack.len();
        self.stack.resize_with(base + frame.size as usize, || Value::UNSET);
        for (slot, value) in frame.read.iter().zip(values) {
            self.stack[base + *slot as usize] = value;
        }
        base
    }

    /// Works in the frame that starts at `base`, and then discards it.
    #[inline]
    pub(super) fn in_frame<T>(&mut self, base: usize, work: impl FnOnce(&mut Self) -> T) -> T {
        let outer = std::mem::replace(&mut self.base, base);
        let result = work(self);
        self.stack.truncate(base);
        self.base = outer;
        result
    }

    /// Does work that may recurse without end.
    #[inline]
    pub(super) fn nested<T>(&mut self, work: impl FnOnce(&mut Self) -> Fallible<T>) -> Fallible<T> {
        self.descend()?;
        let result = with_stack(|| work(self));
        self.depth -= 1;
        result
    }

    #[inline]
    fn descend(&mut self) -> Fallible<()> {
        if self.depth >= RECURSION_LIMIT {
            return Err(EvalError::new(Cause::TooDeep));
        }
        self.spend(1, "a recursion").map(|()| self.depth += 1)
    }

    /// Runs the first clause that matches the inputs, which lie on the stack from `base`.
    #[inline]
    pub(super) fn enter<T, R>(
        &mut self,
        code: CodeId,
        base: usize,
        body: &Body<T>,
        run: impl FnOnce(&mut Self, &T) -> Fallible<R>,
    ) -> Fallible<R> {
        self.stack.resize_with(base + body.frame_size as usize, || Value::UNSET);
        self.in_frame(base, |this| {
            let result = this.nested(|this| {
                let result = this.select_clause(code, body)?;
                run(this, result)
            });
            result.map_err(|fault| this.name_caller(fault, code))
        })
    }

    #[inline]
    fn select_clause<'a, T>(&mut self, code: CodeId, body: &'a Body<T>) -> Fallible<&'a T> {
        let start = body.table.as_ref().map_or(Ok(0), |table| self.first_candidate(table))?;
        'clauses: for clause in &body.clauses[start..] {
            for (slot, pattern) in &clause.patterns {
                if !self.matches(pattern, self.slot(*slot).clone())? {
                    continue 'clauses;
                }
            }
            return Ok(&clause.result);
        }
        Err(self.no_clause(code))
    }

    fn first_candidate(&mut self, table: &ClauseTable) -> Fallible<usize> {
        let key = Word::inline(&self.force_slot(table.slot)?);
        Ok(key.map_or(0, |key| table.first.get(&key).copied().unwrap_or(table.length)))
    }

    #[cold]
    fn no_clause(&self, code: CodeId) -> EvalError {
        let call = self.brief_call(code, &self.stack[self.base..]);
        match self.codes[code].origin {
            CodeFor::Definition(id) => {
                EvalError::script(format!("no clause of `{}` matches {call}", self.program[id].name))
            }
            _ => EvalError::script(format!("the arguments do not match the patterns in {call}")),
        }
    }

    #[inline(never)]
    pub(super) fn call(&mut self, code: CodeId, inputs: &[Ir]) -> Fallible<Value> {
        let (base, body) = (self.stack.len(), self.body(code));
        for input in inputs {
            let value = self.delay(input);
            self.stack.push(value);
        }
        if self.depth < SHALLOW_DEPTH {
            return self.enter(code, base, &body, Self::eval);
        }
        let depth = self.depth;
        let result = self.enter(code, base, &body, |this, result| this.eval_in_place(code, &body, result));
        self.depth = depth;
        result
    }

    /// Evaluates the result of a clause of `code`. Where that is a call of `code` itself, it takes over the frame.
    fn eval_in_place<'a>(&mut self, code: CodeId, body: &'a Body<Ir>, mut node: &'a Ir) -> Fallible<Value> {
        loop {
            node = match &node.op {
                Op::If(parts) => &parts[if self.test(&parts[0])? { 1 } else { 2 }],
                Op::Let(bindings, inner) => {
                    self.bind(bindings);
                    inner
                }
                Op::Call(callee, inputs) if *callee == code => {
                    let inputs: SmallVec<[Value; 4]> = inputs.iter().map(|input| self.delay(input)).collect();
                    self.stack.truncate(self.base);
                    self.stack.extend(inputs);
                    self.stack.resize_with(self.base + body.frame_size as usize, || Value::UNSET);
                    self.descend().and_then(|()| self.select_clause(code, body)).map_err(|fault| fault.at(node.span))?
                }
                _ => return self.eval(node),
            };
        }
    }

    pub(super) fn call_with(&mut self, code: CodeId, inputs: impl IntoIterator<Item = Value>) -> Fallible<Value> {
        let (base, body) = (self.stack.len(), self.body(code));
        self.stack.extend(inputs);
        self.enter(code, base, &body, Self::eval)
    }

    /// Puts the inputs of a closure on the stack, and gives the base of the frame that they begin.
    #[inline]
    pub(super) fn push_inputs(&mut self, closure: &Closure) -> usize {
        let (base, mut stack) = (self.stack.len(), std::mem::take(&mut self.stack));
        stack.extend(self.inputs(closure));
        self.stack = stack;
        base
    }

    pub(super) fn evaluate_closed(&mut self, origin: CodeFor) -> Fallible<Value> {
        let code = self.code(origin);
        self.call_with(code, []).map_err(|fault| fault.at(self.code_span(code)))
    }

    /// A definition with no inputs, perhaps still delayed.
    pub(super) fn global(&mut self, code: CodeId) -> Value {
        self.codes[code].constant.get_or_insert_with(|| Deferred::Definition(code, Items::new()).into()).clone()
    }

    #[inline]
    pub(super) fn force_global(&mut self, code: CodeId) -> Fallible<Value> {
        match &self.codes[code].constant {
            None | Some(Value::Thunk(_)) => self.compute_global(code),
            Some(value) => Ok(value.clone()),
        }
    }

    #[inline(never)]
    fn compute_global(&mut self, code: CodeId) -> Fallible<Value> {
        let delayed = self.global(code);
        self.force(&delayed).inspect(|value| self.codes[code].constant = Some(value.clone()))
    }

    #[inline(never)]
    pub(super) fn shared(&mut self, code: CodeId, captured: &[Ir]) -> Fallible<Value> {
        let closure = self.eval_closure(code, captured)?;
        let values = self.inputs(&closure).collect();
        let delayed = self.shared.entry(closure).or_insert_with(|| Deferred::Definition(code, values).into()).clone();
        self.force(&delayed)
    }

    #[inline(always)]
    fn input_word(&mut self, input: &Ir) -> Fallible<Word> {
        match self.scalar(input).word() {
            Some(word) => Ok(word),
            None => self.storable_input(input),
        }
    }

    #[inline(never)]
    fn storable_input(&mut self, input: &Ir) -> Fallible<Word> {
        let value = self.eval_or_defer(input)?;
        self.storable_word(value).map_err(|fault| fault.at(input.span))
    }

    #[inline(always)]
    pub(super) fn eval_closure(&mut self, code: CodeId, inputs: &[Ir]) -> Fallible<Closure> {
        self.closure(
            code,
            inputs.len(),
            #[inline(always)]
            |this, index| this.input_word(&inputs[index]),
        )
    }

    #[inline(never)]
    pub(super) fn run_suspend(&mut self, code: CodeId, inputs: &[Ir]) -> Fallible<TermId> {
        self.eval_closure(code, inputs).map(|closure| self.suspend(closure))
    }

    pub(super) fn suspend_with(&mut self, code: CodeId, inputs: &[Value]) -> Fallible<TermId> {
        let closure = self.closure(code, inputs.len(), |this, index| this.storable_word(inputs[index].clone()))?;
        Ok(self.suspend(closure))
    }

    pub(super) fn suspend(&mut self, closure: Closure) -> TermId {
        self.intern(self.suspension(closure))
    }

    #[inline]
    pub(super) fn suspension(&self, closure: Closure) -> Term {
        match self.codes[closure.code].yields {
            Returns::Menu(tock) => Term::Menu(closure, tock),
            Returns::TimedMenu(tock) => Term::TimedMenu(closure, Elapsed::Exactly(0), tock),
            Returns::Call | Returns::Value => Term::Call(closure),
        }
    }

    #[inline(never)]
    pub(super) fn run_apply(&mut self, function: &Ir, arguments: &[Ir]) -> Fallible<Value> {
        let function = self.eval(function)?;
        let arguments = map_items(arguments, |argument| self.delay(argument));
        self.apply(&function, arguments)
    }

    /// Gives a function one group of arguments.
    pub(super) fn apply(&mut self, function: &Value, arguments: Items) -> Fallible<Value> {
        let Value::Function(row, code, given) = function else { return Err(self.mismatch("a function", function)) };
        let groups = &self.codes[*code].groups[usize::from(*given)..];
        if groups[0] != arguments.len() {
            let (name, wanted, found) = (self.brief(function), groups[0], arguments.len());
            return Err(EvalError::script(format!("{name} takes {wanted} arguments, but was given {found}")));
        }
        let inputs = row.items.iter().cloned().chain(arguments);
        match self.codes[*code].yields {
            _ if groups.len() > 1 => Ok(Value::function(inputs.collect(), *code, given + 1)),
            Returns::Value => self.call_with(*code, inputs),
            _ => self.suspend_with(*code, &inputs.collect::<Items>()).map(Value::Process),
        }
    }
}

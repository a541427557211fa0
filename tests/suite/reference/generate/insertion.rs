//! Putting compressions in and taking them out, wherever that may change no verdict.
//!
//! That is everywhere, except that a normal form beneath `chase` is not transparent.

use std::collections::BTreeSet;

use fastrand::Rng;

use crate::reference::syntax::{NORMAL_FORMS, Operator, Process, QUOTIENTS, Script};

impl Script {
    /// The script with more compressions, whose arguments may be infinite.
    pub fn with_compressions(&self, rng: &mut Rng) -> Script {
        let sides: Vec<_> = self.sides().cloned().collect();
        if self.mentions(&sides, sees_instability) && rng.bool() {
            return self.changed(|root, is_chased| insert_where_seen(root, is_chased, rng));
        }
        self.with_a_compression(rng)
    }

    /// Around any subterm of one definition, or of each assertion.
    fn with_a_compression(&self, rng: &mut Rng) -> Script {
        let mut script = self.clone();
        if let Some(name) = rng.choice(self.named_by(self.sides())).filter(|_| rng.u8(0..3) > 0) {
            // A recursion through a compression would make it a part of its own argument.
            let is_allowed = |node: &Process| !self.named_by([node]).contains(&name);
            insert(&mut script.definitions[name].body, self.chased().contains(&name), rng, is_allowed);
            return script;
        }
        // A side gets the same compression each time, so that the reference explores it once.
        let seed = rng.u64(..);
        for assertion in &mut script.assertions {
            let side = rng.usize(0..assertion.sides.len());
            insert(&mut assertion.sides[side], false, &mut Rng::with_seed(seed), |_| true);
        }
        script
    }

    pub fn without_compressions(&self) -> Script {
        self.changed(remove)
    }

    /// `change` gets each definition and each side, and whether it may run beneath `chase`.
    fn changed(&self, mut change: impl FnMut(&mut Process, bool)) -> Script {
        let (mut script, chased) = (self.clone(), self.chased());
        for (name, definition) in script.definitions.iter_mut().enumerate() {
            change(&mut definition.body, chased.contains(&name));
        }
        script.assertions.iter_mut().flat_map(|assertion| &mut assertion.sides).for_each(|side| change(side, false));
        script
    }

    /// The definitions that may run beneath `chase`.
    fn chased(&self) -> BTreeSet<usize> {
        let roots = self.sides().chain(self.definitions.iter().map(|definition| &definition.body));
        self.named_by(roots.flat_map(Process::nodes).filter(|node| node.operator == Operator::Chase))
    }
}

fn transparent(is_chased: bool) -> Vec<&'static str> {
    QUOTIENTS.into_iter().chain(NORMAL_FORMS.into_iter().filter(|_| !is_chased)).collect()
}

fn insert(root: &mut Process, is_chased: bool, rng: &mut Rng, is_allowed: impl Fn(&Process) -> bool) {
    let nodes = root.nodes();
    let allowed: Vec<_> = (0..nodes.len()).filter(|&position| is_allowed(nodes[position])).collect();
    let Some(position) = rng.choice(allowed) else { return };
    let chases_it =
        |above: usize| nodes[above].operator == Operator::Chase && position < above + nodes[above].nodes().len();
    let is_chased = is_chased || (0..position).any(chases_it);
    compress(root.node_mut(position), is_chased, rng);
}

/// These operators tell a state with a τ from the state after it, so a weak compression beneath them is most in danger.
fn sees_instability(node: &Process) -> bool {
    matches!(node.operator, Operator::Urgent(_) | Operator::Prioritise(_) | Operator::Chase)
}

fn insert_where_seen(process: &mut Process, is_chased: bool, rng: &mut Rng) {
    let is_chased = is_chased || process.operator == Operator::Chase;
    process.operands_mut().iter_mut().for_each(|operand| insert_where_seen(operand, is_chased, rng));
    // A wrong compression on both sides of a refinement may go unseen.
    if sees_instability(process) && rng.bool() {
        compress(&mut process.operands_mut()[0], is_chased, rng);
    }
}

fn compress(node: &mut Process, is_chased: bool, rng: &mut Rng) {
    let functions = transparent(is_chased);
    *node = node.beside(Operator::Compress(functions[rng.usize(0..functions.len())]), [node.clone()]);
}

fn remove(process: &mut Process, is_chased: bool) {
    let is_chased = is_chased || process.operator == Operator::Chase;
    process.operands_mut().iter_mut().for_each(|operand| remove(operand, is_chased));
    if matches!(process.operator, Operator::Compress(function) if transparent(is_chased).contains(&function)) {
        *process = process.operands[0].clone();
    }
}

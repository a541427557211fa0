//! Making a script as small as it can be while it still shows a fault.

use super::data::{Open, Value, Variable};
use super::syntax::{Field, Operator, Process, Script};

/// Replaces one process after another by a leaf or by one of its operands, for as long as `shows_fault` holds.
pub fn shrink(mut script: Script, shows_fault: impl Fn(&Script) -> bool) -> Script {
    while let Some(smaller) = smaller_scripts(&script).into_iter().find(&shows_fault) {
        script = smaller;
    }
    script
}

fn smaller_scripts(script: &Script) -> Vec<Script> {
    let mut scripts = Vec::new();
    let sides = &script.assertions[0].sides;
    for (index, side) in sides.iter().enumerate() {
        for smaller in smaller_processes(side).into_iter().filter(|side| is_closed(side, &[])) {
            scripts.push(script.clone());
            scripts.last_mut().unwrap().assertions[0].sides[index] = smaller;
        }
    }
    for name in script.named_by(sides).into_iter().rev() {
        let definition = &script.definitions[name];
        for smaller in
            smaller_processes(&definition.body).into_iter().filter(|body| is_closed(body, &definition.parameters))
        {
            scripts.push(script.clone());
            scripts.last_mut().unwrap().definitions[name].body = smaller;
        }
    }
    scripts
}

fn smaller_processes(process: &Process) -> Vec<Process> {
    if matches!(process.operator, Operator::Stop | Operator::Skip) {
        return Vec::new();
    }
    let mut smaller = vec![process.beside(Operator::Stop, []), process.beside(Operator::Skip, [])];
    smaller.extend(process.operands.iter().cloned());
    for (index, operand) in process.operands.iter().enumerate() {
        for replacement in smaller_processes(operand) {
            smaller.push(process.clone());
            smaller.last_mut().unwrap().operands_mut()[index] = replacement;
        }
    }
    smaller
}

fn is_closed(process: &Process, scope: &[Variable]) -> bool {
    let scope = [scope, &binders(&process.operator)].concat();
    let mut closed = true;
    process
        .operator
        .clone()
        .each_atom(&mut |atom| closed &= !matches!(atom, Value::Variable(used) if !scope.contains(used)));
    closed && process.operands.iter().all(|operand| is_closed(operand, &scope))
}

fn binders(operator: &Operator) -> Vec<Variable> {
    let bound = |field: &Field| match *field {
        Field::Input(variable, _) | Field::FurtherInput(variable) | Field::Choose(variable, _) => Some(variable),
        _ => None,
    };
    match operator {
        Operator::Let(variable, _) | Operator::Replicated(variable, ..) => vec![*variable],
        Operator::Prefix(prefix) => {
            prefix.fields.iter().filter_map(bound).chain(prefix.elapsed.map(|(u, _)| u)).collect()
        }
        _ => Vec::new(),
    }
}

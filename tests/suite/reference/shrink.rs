//! Making a script as small as it can be while it still shows a fault.

use super::data::Variable;
use super::syntax::{Operator, Process, Script};

/// Drops assertions, and replaces processes by leaves or by their operands, for as long as `shows_fault` holds.
pub fn shrink(mut script: Script, shows_fault: impl Fn(&Script) -> bool) -> Script {
    while let Some(smaller) = smaller_scripts(&script).into_iter().find(&shows_fault) {
        script = smaller;
    }
    script
}

fn smaller_scripts(script: &Script) -> Vec<Script> {
    let mut scripts = Vec::new();
    if script.module.is_some() {
        scripts.push(Script { module: None, ..script.clone() });
    }
    for (number, assertion) in script.assertions.iter().enumerate().filter(|_| script.assertions.len() > 1) {
        scripts.insert(0, Script { assertions: vec![assertion.clone()], ..script.clone() });
        scripts.push(script.clone());
        scripts.last_mut().unwrap().assertions.remove(number);
    }
    for (number, assertion) in script.assertions.iter().enumerate() {
        for (index, side) in assertion.sides.iter().enumerate() {
            for smaller in smaller_processes(side).into_iter().filter(|side| is_closed(side, &[])) {
                scripts.push(script.clone());
                scripts.last_mut().unwrap().assertions[number].sides[index] = smaller;
            }
        }
    }
    for name in script.named_by(script.sides()).into_iter().rev() {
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
    process.free_variables().iter().all(|variable| scope.contains(variable))
}

//! The type and the value of the name at a place.

use std::path::Path;

use itertools::Itertools;

use super::ScriptAnalysis;
use crate::check::Options;
use crate::names::{DefinitionId, DefinitionKind, Name, Referent, WrittenName};
use crate::syntax::NameKind;

/// The most instances of a module for which a name in it is described.
const MOST_INSTANCES: usize = 8;
/// The steps of the evaluator that one value may take. It is work and not time, so the answer is always the same.
const VALUE_STEPS: u64 = 500_000;
/// The most characters of a value that are shown.
const VALUE_LIMIT: usize = 1000;

/// What is known of a name.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct NameFacts {
    /// Qualified by its module or instance.
    pub name: String,
    pub is_module: bool,
    pub type_text: Option<String>,
    /// Its value, or why it has none. Only a constant outside any `let` is evaluated, and only if the script is sound.
    pub value: Option<Result<String, String>>,
}

impl ScriptAnalysis {
    /// One entry for each instance of the module in which the name stands. `options` can interrupt the evaluation.
    pub fn describe(&self, path: &Path, byte: usize, options: &Options) -> Vec<NameFacts> {
        let occurrences = self.occurrences_at(path, byte).take(MOST_INSTANCES);
        let occurrences = occurrences.dedup_by(|first, second| first.referent == second.referent);
        occurrences.map(|occurrence| self.facts(occurrence, options)).unique().collect()
    }

    fn facts(&self, &WrittenName { span, referent }: &WrittenName, options: &Options) -> NameFacts {
        let (name, value) = match referent {
            Referent::Value(Name::Definition(id)) => (&*self.program[id].name, self.value(id, options)),
            Referent::Value(Name::Constructor(id)) => (&*self.program[id].name, None),
            _ => (self.sources.snippet(span), None),
        };
        let is_module = self.program.kind_of(referent) == NameKind::Module;
        NameFacts { name: name.to_owned(), is_module, type_text: self.type_text(referent), value }
    }

    pub(super) fn type_text(&self, referent: Referent) -> Option<String> {
        if let Referent::Value(name) = referent { self.types.describe(&self.program, name) } else { None }
    }

    fn value(&self, id: DefinitionId, options: &Options) -> Option<Result<String, String>> {
        let definition = &self.program[id];
        let is_function = matches!(definition.kind, DefinitionKind::Function(_));
        if definition.local || definition.template || is_function || self.types.is_process(id) {
            return None;
        }
        let mut script = self.script.clone()?;
        let expr = script.add_name(id);
        Some(match script.checker(options.clone()).show_within(expr, VALUE_STEPS) {
            Some(Ok(value)) => Ok(shortened(value)),
            Some(Err(error)) => Err(shortened(error.message)),
            None => Err("its value is too much work to show here".to_owned()),
        })
    }
}

fn shortened(mut text: String) -> String {
    if let Some((cut, _)) = text.char_indices().nth(VALUE_LIMIT) {
        text.replace_range(cut.., " ...");
    }
    text
}

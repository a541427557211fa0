//! What declarations typed at the prompt do to the script's own: a constant is replaced, as by `-D`, and anything
//! else is only hidden.

use super::*;
use crate::diagnostic::{Diagnostic, Severity};

impl Program {
    /// Makes each constant of the script stand for a definition of its name that `before` lacks.
    /// Gives a note for each, and a warning for each other name of the script that is now hidden.
    pub fn replace_constants(
        &mut self,
        before: &Program,
        is_process: impl Fn(DefinitionId) -> bool,
    ) -> Vec<Diagnostic> {
        let definitions = self.definition_ids().skip(before.definitions.len());
        let constructors = self.constructor_ids().skip(before.constructors.len());
        let mut added: Vec<_> = definitions.map(|id| (Name::Definition(id), self[id].name.clone())).collect();
        added.extend(constructors.map(|id| (Name::Constructor(id), self[id].name.clone())));
        added.retain(|(new, name)| self.lookup(name) == Some(*new));
        let mut messages = Vec::new();
        for (new, name) in added {
            let Some(own) = self.lookup_in_script(&name) else { continue };
            let (Some(own), Some(new)) = (self.constant(own), self.constant(new)) else {
                let warning = format!("the script's definitions and assertions still use its own `{name}`");
                let advice = "only a constant can be replaced here; edit the script and `:reload`";
                messages.push(Diagnostic::warning(warning).note(advice));
                continue;
            };
            let latest = before.lookup(&name).and_then(|latest| self.constant(latest)).unwrap_or(own);
            if !is_process(latest) {
                self.keep_old_value(before[latest].clone(), new);
            }
            self.alias(own, new);
            self.alias(latest, new);
            messages.push(Diagnostic::new(Severity::Note, format!("the whole script now uses this `{name}`")));
        }
        messages
    }

    fn constant(&self, name: Name) -> Option<DefinitionId> {
        use DefinitionKind::{Nametype, Part, Value};
        let Name::Definition(id) = name else { return None };
        matches!(self[id].kind, Value(_) | Nametype(_) | Part { .. }).then_some(id)
    }

    /// Makes `N = N + 1` add to the old value, where as a recursion it could only be an error.
    fn keep_old_value(&mut self, old: Definition, new: DefinitionId) {
        let (mut uses, copy) = (Vec::new(), DefinitionId(self.definitions.len() as u32));
        self.walk(Child::Definition(self.whole_of(new).unwrap_or(new)), |part| {
            if let Child::Expr(id) = part
                && self[id].kind == ExprKind::Name(Name::Definition(new))
            {
                uses.push(id);
            }
        });
        self.definitions.extend((!uses.is_empty()).then_some(old));
        uses.into_iter().for_each(|id| self[id].kind = ExprKind::Name(Name::Definition(copy)));
    }

    fn alias(&mut self, old: DefinitionId, new: DefinitionId) {
        let name = ExprId(self.exprs.len() as u32);
        let (span, section) = (self[new].span, self[old].section);
        self.exprs.push(Expr { kind: ExprKind::Name(Name::Definition(new)), span, section });
        let kind = &mut self[old].kind;
        *kind = match kind {
            DefinitionKind::Nametype(_) => DefinitionKind::Nametype(name),
            _ => DefinitionKind::Value(name),
        };
    }
}

//! The constants that `:[for any]` leaves open, and where an assertion uses them.

use itertools::Itertools;

use super::*;
use crate::diagnostic::Diagnostic;
use crate::source::Sources;

impl Program {
    /// Adds `:[for any]: names` and `:[assuming]: conditions` to each assertion.
    pub fn leave_open(
        &mut self,
        sources: &mut Sources,
        names: &[String],
        conditions: &[String],
    ) -> Result<(), Vec<Diagnostic>> {
        let mut read = |source: &str, texts: &[String]| -> Result<Vec<_>, _> {
            texts.iter().map(|text| self.add_expression(sources, source, text)).collect()
        };
        let (names, conditions) = (read("--any", names)?, read("--assume", conditions)?);
        names.iter().try_for_each(|&name| self.open_constant(name).map(drop)).map_err(|error| vec![error])?;
        let mut queries = std::mem::take(&mut self.queries);
        for query in &mut queries {
            if let Query::Assertion(Assertion { options, .. }) = query {
                let all = options.any.iter().chain(&names).copied();
                options.any = all.unique_by(|&name| self.open_constant(name).ok()).collect();
                options.assuming.extend(&conditions);
            }
        }
        self.queries = queries;
        Ok(())
    }

    /// Takes those options from each assertion that leaves open a constant which `is_given` a value.
    pub fn close(&mut self, is_given: impl Fn(&str) -> bool) {
        let mut queries = std::mem::take(&mut self.queries);
        for query in &mut queries {
            if let Query::Assertion(assertion) = query
                && self.open_names(assertion).any(&is_given)
            {
                (assertion.options.any, assertion.options.assuming) = Default::default();
            }
        }
        self.queries = queries;
    }

    pub fn open_names<'a>(&'a self, assertion: &'a Assertion) -> impl Iterator<Item = &'a str> {
        let constants = assertion.options.any.iter().filter_map(|&name| self.open_constant(name).ok());
        constants.unique().map(|constant| &*self[constant].name)
    }

    /// The top-level constant that `name` is the name of.
    pub fn open_constant(&self, name: ExprId) -> Result<DefinitionId, Diagnostic> {
        match self[name].kind {
            ExprKind::Name(Name::Definition(id))
                if matches!(self[id].kind, DefinitionKind::Value(_) | DefinitionKind::Part { .. }) =>
            {
                Ok(self.replacement(id))
            }
            _ => Err(Diagnostic::error("only a top-level constant can be left open")
                .at(self[name].span)
                .note("give the name of one that is defined as `N = 3` is")),
        }
    }

    /// A constant that was defined again at the prompt stands for its new definition, through which all uses then go.
    fn replacement(&self, id: DefinitionId) -> DefinitionId {
        match self[id].kind {
            DefinitionKind::Value(value)
                if let ExprKind::Name(Name::Definition(new)) = self[value].kind
                    && new > id
                    && self[new].name == self[id].name =>
            {
                self.replacement(new)
            }
            _ => id,
        }
    }

    /// The nearest place where `root` names one of `constants`, itself or through other names.
    pub fn use_of(&self, constants: &[DefinitionId], root: ExprId) -> Option<ExprId> {
        self.reached(root)
            .find(|&id| matches!(self[id].kind, ExprKind::Name(Name::Definition(used)) if constants.contains(&used)))
    }
}

impl Assertion {
    /// Every expression that is evaluated to check it for given values of the constants.
    pub fn expressions(&self) -> Vec<ExprId> {
        let mut all = Vec::from_iter(self.options.tau_priority);
        match self.claim {
            Claim::Refinement { specification, implementation, .. } => all.extend([specification, implementation]),
            Claim::Boolean(expr) | Claim::Symmetric(expr, _) => all.push(expr),
            Claim::Property { process, ref property, .. } => {
                all.push(process);
                match *property {
                    Property::HasTrace(trace) => all.push(trace),
                    Property::BoundedResponse { triggers, responses, bound } => {
                        all.extend([triggers, responses].into_iter().chain(bound))
                    }
                    Property::Temporal(ref temporal) => {
                        all.extend(temporal.ltl.iter().flat_map(|ltl| ltl.atoms.iter().copied().chain(ltl.fair_sets())))
                    }
                    _ => {}
                }
            }
        }
        all
    }
}

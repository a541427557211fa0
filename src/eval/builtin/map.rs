//! Maps, as arrays sorted by key.

use crate::eval::Evaluator;
use crate::eval::error::{EvalError, Fallible};
use crate::eval::value::{Items, Row, Value};
use crate::names::Builtin::{self, *};

impl Evaluator {
    /// The map of these entries, whose keys are plain. For a repeated key the last wins.
    pub(in crate::eval) fn map_of(&mut self, mut entries: Vec<[Value; 2]>) -> Fallible<Value> {
        self.spend(entries.len(), "a map")?;
        entries.reverse();
        self.watched(entries.len(), "a map", || entries.sort_by(|a, b| a[0].cmp(&b[0])))?;
        entries.dedup_by(|a, b| a[0] == b[0]);
        Ok(Value::Map(Row::new(entries.into_flattened())))
    }

    pub(super) fn map_builtin(&mut self, builtin: Builtin, arguments: &[Value]) -> Fallible<Value> {
        match (builtin, arguments) {
            (MapFromList, [pairs]) => self.update_all(Vec::new(), pairs),
            (MapToList, [Value::Map(map)]) => {
                let entries = self.watched(map.items.len(), "a sequence", || self.ordered_entries(map))?;
                self.reserve(4 * entries.len(), "a sequence")?;
                let pairs = entries.into_iter().map(|entry| Value::tuple(entry.clone()));
                Ok(Value::sequence(pairs.collect::<Items>()))
            }
            (MapUpdateMultiple, [Value::Map(map), pairs]) => self.update_all(map.entries().to_vec(), pairs),
            (_, [Value::Map(map), key, value @ ..]) => {
                let key = self.plain(key.clone())?;
                self.at_key(builtin, map, key, value)
            }
            _ => Err(self.mismatch("a map", &arguments[0])),
        }
    }

    fn update_all(&mut self, mut entries: Vec<[Value; 2]>, pairs: &Value) -> Fallible<Value> {
        for pair in self.elements(pairs)? {
            let [key, value] = self.as_pair(&pair)?;
            entries.push([self.plain(key)?, value]);
        }
        self.map_of(entries)
    }

    fn at_key(&mut self, builtin: Builtin, map: &Row, key: Value, value: &[Value]) -> Fallible<Value> {
        let found = map.entries().binary_search_by(|entry| entry[0].cmp(&key));
        match (builtin, found) {
            (MapMember, _) => Ok(Value::Bool(found.is_ok())),
            (MapLookup, Ok(at)) => self.force(&map.entries()[at][1]),
            (MapLookup, Err(_)) => Err(EvalError::script(format!("the map has no key {}", self.brief(&key)))),
            (_, Ok(at) | Err(at)) => {
                self.reserve(map.items.len(), "a map")?;
                let (before, after) = (&map.items[..2 * at], &map.items[2 * (at + usize::from(found.is_ok()))..]);
                let entry = value.first().map(|value| [key, value.clone()]);
                Ok(Value::Map(Row::new([before, entry.as_slice().as_flattened(), after].concat())))
            }
        }
    }
}

//! The values that one constant takes in a sweep. A range is never listed, since bisection visits little of it.

use std::ops::RangeInclusive;

use crate::cli::arguments::definition;

/// A constant, and at least one value for it.
#[derive(Clone, Debug)]
pub struct Axis {
    pub name: String,
    items: Vec<AxisItem>,
    pub count: usize,
}

#[derive(Clone, Debug)]
enum AxisItem {
    Expression(String),
    Range { first: i64, step: i64, count: usize },
}

impl Axis {
    /// `NAME=ITEM,ITEM,...`, where an item is `LO..HI`, `LO..HI:STEP` or an expression.
    pub fn parse(text: &str) -> Result<Axis, String> {
        let (name, values) = definition(text)?;
        let items = split(&values, ",").into_iter().map(AxisItem::parse).collect::<Result<Vec<_>, _>>()?;
        let count = items.iter().try_fold(0_usize, |sum, item| sum.checked_add(item.count()));
        Ok(Axis { name, items, count: count.ok_or("there are too many values")? })
    }

    /// Whether it was written as a range or a list. A single expression just replaces the constant.
    pub fn is_swept(&self) -> bool {
        !matches!(self.items[..], [AxisItem::Expression(_)])
    }

    /// From its least value to its greatest, if all are written as numbers.
    pub fn bounds(&self) -> Option<RangeInclusive<i64>> {
        let values: Vec<i64> = (0..self.count).map(|index| self.value(index).parse().ok()).collect::<Option<_>>()?;
        Some(*values.iter().min()?..=*values.iter().max()?)
    }

    /// As CSP_M. `index` is below [`Axis::count`].
    pub fn value(&self, mut index: usize) -> String {
        for item in &self.items {
            match item {
                _ if index >= item.count() => index -= item.count(),
                AxisItem::Expression(text) => return text.clone(),
                AxisItem::Range { first, step, .. } => {
                    return (*first as i128 + *step as i128 * index as i128).to_string();
                }
            }
        }
        unreachable!("the index is below the count")
    }
}

impl AxisItem {
    fn parse(text: &str) -> Result<AxisItem, String> {
        let (low, rest) = match split(text, "..")[..] {
            [""] => return Err("a value is missing from the list".into()),
            [expression] => return Ok(AxisItem::Expression(expression.into())),
            [low, rest] => (low, rest),
            _ => return Err("write a range with a step as LO..HI:STEP".into()),
        };
        let (high, step) = rest.split_once(':').unwrap_or((rest, "1"));
        let number = |part: &str| {
            part.trim()
                .parse::<i64>()
                .map_err(|_| format!("expected integers in LO..HI or LO..HI:STEP, found `{text}`"))
        };
        let (first, last, step) = (number(low)?, number(high)?, number(step)?);
        if step <= 0 {
            return Err(format!("the step of `{text}` must be above 0"));
        }
        if first > last {
            return Err(format!("the range `{text}` is empty"));
        }
        let count = usize::try_from(last.abs_diff(first) / step as u64).ok().and_then(|steps| steps.checked_add(1));
        Ok(AxisItem::Range { first, step, count: count.ok_or("there are too many values")? })
    }

    fn count(&self) -> usize {
        match self {
            AxisItem::Expression(_) => 1,
            AxisItem::Range { count, .. } => *count,
        }
    }
}

/// Cuts `text` at each `separator` that is outside brackets and quotes.
fn split<'a>(text: &'a str, separator: &str) -> Vec<&'a str> {
    let (mut parts, mut start, mut closers) = (Vec::new(), 0, Vec::new());
    let mut characters = text.char_indices();
    while let Some((at, character)) = characters.next() {
        let follows_operand = || text[..at].trim_end().ends_with(|c: char| c.is_alphanumeric() || ")}_'".contains(c));
        match (character, closers.last()) {
            ('\\', Some('"' | '\'')) => _ = characters.next(),
            (_, Some(&closer)) if character == closer => _ = closers.pop(),
            (_, Some('"' | '\'')) => {}
            ('(', _) => closers.push(')'),
            ('{', _) => closers.push('}'),
            ('"', _) => closers.push('"'),
            // After an operand these are a prime and a comparison.
            ('\'', _) if !follows_operand() => closers.push('\''),
            ('<', None | Some('>')) if !follows_operand() => closers.push('>'),
            (_, None) if at >= start && text[at..].starts_with(separator) => {
                parts.push(text[start..at].trim());
                start = at + separator.len();
            }
            _ => {}
        }
    }
    parts.push(text[start..].trim());
    parts
}

#[cfg(test)]
mod tests {
    use super::*;

    fn values(text: &str) -> Vec<String> {
        let axis = Axis::parse(text).unwrap();
        (0..axis.count).map(|index| axis.value(index)).collect()
    }

    #[test]
    fn ranges_and_lists_mix() {
        assert_eq!(values("N=-1..1"), ["-1", "0", "1"]);
        assert_eq!(values("N = 0..10:4, 20, M + 1"), ["0", "4", "8", "20", "M + 1"]);
        assert_eq!(values("N=-9223372036854775807..9223372036854775807:9223372036854775807")[1], "0");
    }

    #[test]
    fn brackets_and_quotes_keep_a_value_whole() {
        assert_eq!(values("S={1..3},{1,2}"), ["{1..3}", "{1,2}"]);
        assert_eq!(values("S=<<1,2>,<>>,<1..>"), ["<<1,2>,<>>", "<1..>"]);
        assert_eq!(values(r#"S=f(x',y),a<b,',',"\",""#), ["f(x',y)", "a<b", "','", r#""\",""#]);
    }

    #[test]
    fn a_range_that_is_empty_or_not_numeric_is_refused() {
        for wrong in ["N=3..1", "N=1..3:0", "N=1..M", "N=1..", "N=1,,2", "N=1..9..2", "N=1...3", "N"] {
            assert!(Axis::parse(wrong).is_err(), "{wrong}");
        }
    }
}

//! Shortens names without losing what tells them apart.

use itertools::Itertools;
use unicode_width::UnicodeWidthStr;

/// So much of the start of a name is always kept.
const HEAD: usize = 4;
/// Of a word in which names differ, so many characters are kept on each side of the difference.
const CONTEXT: usize = 6;

/// Each name in `length` columns, with `…` for what is left out. One that needs more to stand out gets more.
pub fn abridged(names: &[impl AsRef<str>], length: usize) -> Vec<String> {
    let names: Vec<Vec<char>> = names.iter().map(|name| name.as_ref().chars().collect()).collect();
    names.iter().zip(differences(&names)).map(|(name, differences)| abridge(name, &differences, length)).collect()
}

/// For each name, the positions at which it first differs from some other.
fn differences(names: &[Vec<char>]) -> Vec<Vec<usize>> {
    let mut found = vec![Vec::new(); names.len()];
    let mut pending = vec![(0, (0..names.len()).collect_vec())];
    while let Some((position, alike)) = pending.pop() {
        let groups = alike.iter().copied().into_group_map_by(|&index| names[index].get(position));
        if groups.len() > 1 {
            alike.iter().for_each(|&index| found[index].push(position));
        }
        let going_on = groups.into_iter().filter(|(next, group)| next.is_some() && group.len() > 1);
        pending.extend(going_on.map(|(_, group)| (position + 1, group)));
    }
    found
}

fn abridge(name: &[char], differences: &[usize], length: usize) -> String {
    let whole = String::from_iter(name);
    if whole.width() <= length {
        return whole;
    }
    let mut kept = vec![false; name.len()];
    kept[name.len() - 1] = name.ends_with(&[')']);
    for &position in differences.iter().filter(|&&position| position < name.len()) {
        let is_word = |&at: &usize| name[at].is_alphanumeric();
        let before = (0..position).rev().take(CONTEXT).take_while(is_word);
        let after = (position + 1..name.len()).take(CONTEXT).take_while(is_word);
        before.chain(after).chain([position]).for_each(|at| kept[at] = true);
    }
    let with_head = |head: usize| {
        let shown = (0..name.len()).map(|at| (at < head || kept[at]).then_some(name[at]));
        shown.dedup_by(|left, right| left.or(*right).is_none()).map(|it| it.unwrap_or('…')).collect::<String>()
    };
    (HEAD..length).rev().map(with_head).find(|text| text.width() <= length).unwrap_or_else(|| with_head(HEAD))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_part_that_differs_is_kept() {
        let calls = ["CONTROLLER(automatic, 100000, 1)", "CONTROLLER(automatic, 100000, 12)", "PLANT"];
        assert_eq!(abridged(&calls, 16), ["CONTROLLER(au…1)", "CONTROLLER(a…12)", "PLANT"]);
        let words = ["BRAKE_CONTROLLER_LEFT_PRIMARY", "BRAKE_CONTROLLER_RIGHT_PRIMARY"];
        assert_eq!(abridged(&words, 16), ["BRAKE_CONT…LEFT…", "BRAKE_CON…RIGHT…"]);
    }

    #[test]
    fn calls_that_differ_in_two_places_stay_apart() {
        let calls = (0..12).cartesian_product(0..12).map(|(x, y)| format!("CELL_OF_THE_GRID({x}, idle, waiting, {y})"));
        let short = abridged(&calls.collect_vec(), 18);
        assert!(short.iter().all_unique() && short.iter().all(|name| name.width() <= 18), "{short:?}");
    }
}

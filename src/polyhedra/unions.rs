//! Unions of polyhedra, as lists.

use std::ops::ControlFlow::{self, Break, Continue};

use super::{Exact, LinearForm, Polyhedron, Tableau};
use crate::stack::with_stack;

type PieceVisitor<'a> = dyn FnMut(&[LinearForm]) -> Exact<ControlFlow<()>> + 'a;

/// Visits disjoint convex pieces that make up what `others` leave of `rows`. The tableau is theirs, and is feasible.
fn visit_rest(
    (rows, mut tableau): (&mut Vec<LinearForm>, Tableau),
    mut others: &[&Polyhedron],
    visit: &mut PieceVisitor,
) -> Exact<ControlFlow<()>> {
    let cut = loop {
        let Some(other) = others.split_off_first() else { return visit(rows) };
        if tableau.with(other.rows())?.is_feasible() {
            break other;
        }
    };
    let kept = rows.len();
    for row in cut.rows() {
        if tableau.implies(row)? {
            continue;
        }
        rows.push(row.negation()?);
        let outside = tableau.with(&rows[rows.len() - 1..])?;
        if with_stack(|| visit_rest((rows, outside), others, visit))?.is_break() {
            return Ok(Break(()));
        }
        rows.pop();
        rows.push(row.clone());
        tableau.add(row)?;
    }
    rows.truncate(kept);
    Ok(Continue(()))
}

fn visit_difference(whole: &Polyhedron, others: &[&Polyhedron], visit: &mut PieceVisitor) -> Exact<ControlFlow<()>> {
    let tableau = whole.tableau()?;
    if tableau.is_feasible() { visit_rest((&mut whole.rows.clone(), tableau), others, visit) } else { Ok(Continue(())) }
}

/// What `others` leave of `whole`, as disjoint convex pieces. `None` if there are more than `most`.
pub fn difference<'a>(
    whole: &Polyhedron,
    others: impl IntoIterator<Item = &'a Polyhedron>,
    most: usize,
) -> Exact<Option<Vec<Polyhedron>>> {
    let (others, mut pieces) = (Vec::from_iter(others), Vec::new());
    let ending = visit_difference(whole, &others, &mut |rows| {
        pieces.extend(Polyhedron::default().and(rows).minimised()?);
        Ok(if pieces.len() > most { Break(()) } else { Continue(()) })
    })?;
    Ok(ending.is_continue().then_some(pieces))
}

/// Whether `others` are known to hold every integer point of `whole`.
pub fn is_covered<'a>(whole: &Polyhedron, others: impl IntoIterator<Item = &'a Polyhedron>) -> Exact<bool> {
    let ending = visit_difference(whole, &Vec::from_iter(others), &mut |rows| {
        Ok(if Polyhedron::default().and(rows).may_have_point()? { Break(()) } else { Continue(()) })
    })?;
    Ok(ending.is_continue())
}

/// Rewrites a union with fewer rows and fewer members. Within `domain` it stays the same set.
pub fn enlarge(union: &mut Vec<Polyhedron>, domain: &[Polyhedron]) -> Exact<()> {
    let covers = |union: &[Polyhedron], part: &Polyhedron| -> Exact<bool> {
        domain.iter().try_fold(true, |all, cell| Ok(all && is_covered(&cell.and(part.rows()), union)?))
    };
    for index in (0..union.len()).rev() {
        for row in union[index].rows.clone() {
            let larger = union[index].without(&row);
            if covers(union, &larger.and(&[row.negation()?]))? {
                union[index] = larger;
            }
        }
    }
    let mut index = 0;
    while index < union.len() {
        let member = union.remove(index);
        if !covers(union, &member)? {
            union.insert(index, member);
            index += 1;
        }
    }
    Ok(())
}

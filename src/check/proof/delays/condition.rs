//! From the regions that the searches found to a short condition, in the script's own names.

use itertools::Itertools;

use crate::check::Standing;
use crate::check::proof::Findings;
use crate::engine::parameters::Regions;
use crate::error::{Error, Result};
use crate::polyhedra::{Checked, LinearForm, Polyhedron, difference, enlarge, is_covered};

const MOST_PIECES: usize = 1 << 12;
/// A longer union is cut short in a sentence, unless it is the exact condition.
const MOST_SHOWN: usize = 6;

/// What is known of the values of the open delays. Each list is a union, and each of its members may have a point.
pub struct Derived {
    /// Where the assumptions hold.
    domain: Vec<Polyhedron>,
    pub holding: Vec<Polyhedron>,
    pub failing: Vec<Polyhedron>,
    /// What the delays need in order to make sense. The short unions are right only in the domain, and given this.
    pub given: Polyhedron,
    pub short: ShortUnions,
}

pub struct ShortUnions {
    pub holding: Vec<Polyhedron>,
    /// Only if some values are undecided.
    failing: Vec<Polyhedron>,
    malformed: Vec<Polyhedron>,
    undecided: Vec<Polyhedron>,
}

/// Those members of a union that have points with these rows, cut down to them.
fn within(union: &[Polyhedron], rows: &[LinearForm]) -> Checked<Vec<Polyhedron>> {
    union.iter().filter_map(|member| member.and(rows).inhabited().transpose()).collect()
}

fn all_satisfy(union: &[Polyhedron], row: &LinearForm) -> Checked<bool> {
    Ok(within(union, &[row.negation()?])?.is_empty())
}

/// Those of some rows that hold all over a union.
fn common_rows<'a>(union: &[Polyhedron], rows: impl Iterator<Item = &'a LinearForm>) -> Checked<Polyhedron> {
    rows.unique().filter_map(|row| all_satisfy(union, row).map(|all| all.then(|| row.clone())).transpose()).collect()
}

/// A union that is the same within `domain`, with one member if that is possible and with no row to spare.
fn shorten(union: &[Polyhedron], domain: &[Polyhedron]) -> Checked<Vec<Polyhedron>> {
    if union.is_empty() {
        return Ok(Vec::new());
    }
    let hull = common_rows(union, union.iter().flat_map(Polyhedron::rows))?;
    let is_convex = domain.iter().try_fold(true, |all, cell| Ok(all && is_covered(&cell.and(hull.rows()), union)?))?;
    let mut short = if is_convex { vec![hull] } else { union.to_vec() };
    enlarge(&mut short, domain)?;
    short.sort_by_cached_key(|member| member.least_sum());
    Ok(short)
}

impl Derived {
    pub fn new(domain: Vec<Polyhedron>, regions: Regions) -> Result<Derived> {
        let Regions { holding, failing, malformed, requirements } = regions;
        let (holding, failing) = (within(&holding, &[])?, within(&failing, &[])?);
        let mut undecided = Vec::new();
        for cell in &domain {
            let rest = difference(cell, malformed.iter().chain(&failing).chain(&holding), MOST_PIECES)?;
            undecided.extend(within(&rest.ok_or_else(|| Error::too_many("the pieces of a region"))?, &[])?);
        }
        // A requirement is taken for granted unless that would hide a pass, a doubt or every failure.
        let mut given =
            common_rows(&[&holding[..], &undecided].concat(), requirements.iter())?.minimised()?.unwrap_or_default();
        if within(if failing.is_empty() { &domain } else { &failing }, given.rows())?.is_empty() {
            given = Polyhedron::default();
        }
        let sensible = within(&domain, given.rows())?;
        let short = |union: &[Polyhedron]| shorten(&within(union, given.rows())?, &sensible);
        let short = ShortUnions {
            holding: short(&holding)?,
            failing: short(if undecided.is_empty() { &[] } else { &failing })?,
            malformed: short(&malformed)?,
            undecided: short(&undecided)?,
        };
        Ok(Derived { domain, holding, failing, given, short })
    }

    pub fn is_complete(&self) -> bool {
        self.short.undecided.is_empty()
    }

    pub fn report(&self, findings: &mut Findings) {
        let (names, sentences) = (&findings.open.names, &mut findings.sentences);
        let ShortUnions { holding, failing, malformed, undecided } = &self.short;
        let some = |verb: &str, union: &[Polyhedron]| {
            let (shown, rest) = union.split_at(union.len().min(MOST_SHOWN));
            let more = if rest.is_empty() { String::new() } else { format!(", and in {} more such cases", rest.len()) };
            match union {
                [] => None,
                [only] if only.rows().is_empty() => Some(format!("{verb} for all {}", self.all_values(names))),
                _ => Some(format!("{verb} when {}{more}", disjunction(shown, names))),
            }
        };
        if self.is_complete() {
            let (condition, all) = (disjunction(holding, names), self.all_values(names));
            sentences.push(match &holding[..] {
                [] => format!("holds for none of the {all}"),
                [only] if only.rows().is_empty() => format!("proved for all {all}"),
                _ => format!("holds exactly when {condition}"),
            });
            findings.open.condition = Some(condition);
        } else {
            sentences.extend(
                [("holds", holding), ("fails", failing), ("undecided", undecided)]
                    .map(|(verb, union)| some(verb, union))
                    .into_iter()
                    .flatten(),
            );
        }
        if !self.given.rows().is_empty() {
            sentences
                .push(format!("given that {}, without which a delay makes no sense", conjunction(&self.given, names)));
        }
        sentences.extend(some("a delay makes no sense", malformed));
        findings.open.regions = Some(self.layers());
    }

    fn layers(&self) -> Vec<(Standing, Vec<Polyhedron>)> {
        let ShortUnions { holding, failing, malformed, .. } = &self.short;
        let rest = if self.is_complete() { Standing::Fails } else { Standing::Undecided };
        let layers = [
            (rest, &vec![Polyhedron::default()]),
            (Standing::Fails, failing),
            (Standing::Excluded, malformed),
            (Standing::Holds, holding),
        ];
        let cut = |(member, cell): (&Polyhedron, &Polyhedron)| member.and(cell.rows()).and(self.given.rows());
        layers
            .map(|(standing, union)| (standing, union.iter().cartesian_product(&self.domain).map(cut).collect()))
            .into()
    }

    fn all_values(&self, names: &[String]) -> String {
        let is_narrowed = self.domain.iter().any(|cell| !cell.rows().is_empty());
        format!("values of {}{}", names.join(", "), if is_narrowed { " that satisfy the assumption" } else { "" })
    }
}

fn disjunction(union: &[Polyhedron], names: &[String]) -> String {
    let member = |member: &Polyhedron| match conjunction(member, names) {
        text if union.len() > 1 && text.contains(" and ") => format!("({text})"),
        text => text,
    };
    if union.is_empty() { "false".into() } else { union.iter().map(member).join(" or ") }
}

/// Rows with smaller coefficients come first, and two opposite ones make an equation.
fn conjunction(polyhedron: &Polyhedron, names: &[String]) -> String {
    let size =
        |row: &&LinearForm| row.coefficients().iter().map(|entry| u128::from(entry.unsigned_abs())).sum::<u128>();
    let comparison = |row: &LinearForm| match row.times(-1).ok().filter(|opposite| polyhedron.rows().contains(opposite))
    {
        Some(opposite) => row.max(&opposite).equation(names),
        None => row.inequality(names),
    };
    let rows = polyhedron.rows().iter().sorted_by_key(size);
    if polyhedron.rows().is_empty() { "true".into() } else { rows.map(comparison).unique().join(" and ") }
}

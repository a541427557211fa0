//! From the regions that the searches found to a short condition, in the script's own names.

use itertools::Itertools;

use crate::check::Standing;
use crate::check::proof::Findings;
use crate::engine::parameters::Regions;
use crate::error::{Error, Result};
use crate::polyhedra::{Exact, LinearForm, Polyhedron, difference, enlarge, is_covered};

const MOST_PIECES: usize = 1 << 12;
/// A longer union is cut short in a sentence, unless it is the exact condition.
const MOST_SHOWN: usize = 6;

#[derive(Default)]
pub struct SearchedRegions {
    pub regions: Regions,
    /// Those of the malformed values, where a delay that makes no sense ends the path.
    pub past_broken_delays: Regions,
}

/// What is known of the values of the open delays. Each list is a union, and each of its members may have a point.
pub struct Derived {
    /// Where the assumptions hold.
    pub domain: Vec<Polyhedron>,
    pub holding: Vec<Polyhedron>,
    pub failing: Vec<Polyhedron>,
    /// What the delays need in order to make sense. It holds just where this and the short union both do, in the domain.
    /// Even without this, that union has no value which may fail.
    pub given: Polyhedron,
    pub short: ShortUnions,
}

pub struct ShortUnions {
    pub holding: Vec<Polyhedron>,
    /// If no values are undecided, only those members that reach outside what is given.
    failing: Vec<Polyhedron>,
    /// Less what is known to fail.
    malformed: Vec<Polyhedron>,
    undecided: Vec<Polyhedron>,
}

/// Those members of a union that have points with these rows, cut down to them.
fn within(union: &[Polyhedron], rows: &[LinearForm]) -> Exact<Vec<Polyhedron>> {
    union.iter().filter_map(|member| member.and(rows).inhabited().transpose()).collect()
}

/// What `others` leave of a union.
fn without(union: &[Polyhedron], others: &[&[Polyhedron]]) -> Result<Vec<Polyhedron>> {
    let mut rest = Vec::new();
    for member in union {
        let pieces = difference(member, others.iter().copied().flatten(), MOST_PIECES)?;
        rest.extend(within(&pieces.ok_or_else(|| Error::too_many("the pieces of a region"))?, &[])?);
    }
    Ok(rest)
}

/// Whether an integer point of a union has been found. It may have none even though that cannot be shown.
pub fn has_point(union: &[Polyhedron]) -> Exact<bool> {
    union.iter().try_fold(false, |any, member| Ok(any || member.is_known_to_have_point()?))
}

/// Those of some items that do not pass a test.
fn rejected<T: Clone>(items: &[T], test: impl Fn(&T) -> Exact<bool>) -> Exact<Vec<T>> {
    items.iter().filter_map(|item| test(item).map(|found| (!found).then(|| item.clone())).transpose()).collect()
}

fn all_satisfy(union: &[Polyhedron], row: &LinearForm) -> Exact<bool> {
    Ok(within(union, &[row.negation()?])?.is_empty())
}

/// Those of some rows that hold all over a union.
fn common_rows<'a>(union: &[Polyhedron], rows: impl Iterator<Item = &'a LinearForm>) -> Exact<Polyhedron> {
    rows.unique().filter_map(|row| all_satisfy(union, row).map(|all| all.then(|| row.clone())).transpose()).collect()
}

/// A union that is the same within `domain`, with one member if that is possible and with no row to spare.
fn shorten(union: &[Polyhedron], domain: &[Polyhedron]) -> Exact<Vec<Polyhedron>> {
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
    pub fn new(
        domain: Vec<Polyhedron>,
        SearchedRegions { regions, past_broken_delays }: SearchedRegions,
    ) -> Result<Derived> {
        let Regions { holding, failing, malformed, requirements, .. } = regions;
        let (mut holding, mut failing) =
            (within(&holding, &[])?, within(&[failing, past_broken_delays.failing].concat(), &[])?);
        // A verdict needs a point to stand on. Without one these values count as undecided.
        if !has_point(&failing)? {
            failing.clear();
            holding = if has_point(&holding)? { holding } else { Vec::new() };
        }
        let mut undecided = without(&domain, &[&malformed, &failing, &holding])?;
        // Malformed values do not hold, but until they are known not to fail they stand in the way of a pass.
        let suspect = without(&malformed, &[&past_broken_delays.holding])?;
        if failing.is_empty() {
            undecided.extend_from_slice(&suspect);
        }
        let needed =
            common_rows(&[&holding[..], &undecided].concat(), requirements.iter())?.minimised()?.unwrap_or_default();
        let beyond = |union, given: &Polyhedron| rejected(union, |member: &Polyhedron| is_covered(member, [given]));
        let telling =
            [within(&domain, needed.rows())?, beyond(&failing, &needed)?, beyond(&suspect, &needed)?].concat();
        let short_holding = shorten(&holding, &telling)?;
        // A requirement that keeps a failure out is now a part of the condition.
        let given = Polyhedron::from_iter(rejected(needed.rows(), |row| all_satisfy(&short_holding, row))?);
        let sensible = within(&domain, given.rows())?;
        let short = |union: &[Polyhedron]| shorten(&within(union, given.rows())?, &sensible);
        let short = ShortUnions {
            holding: short_holding,
            failing: if undecided.is_empty() { beyond(&failing, &given)? } else { shorten(&failing, &domain)? },
            malformed: short(&without(&within(&malformed, given.rows())?, &[&failing])?)?,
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
                [only] if only.rows().is_empty() => Some(format!("{verb} {}", self.everywhere(names))),
                _ => Some(format!("{verb} when {}{more}", disjunction(shown, names))),
            }
        };
        if self.is_complete() {
            let (condition, all) = (disjunction(holding, names), self.all_values(names));
            sentences.push(match &holding[..] {
                [] => format!("holds for none of the {all}"),
                [only] if only.rows().is_empty() => format!("proved {}", self.everywhere(names)),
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
        let (everything, given) = (vec![Polyhedron::default()], self.given.rows());
        let layers = [
            (rest, &everything, given),
            (Standing::Excluded, malformed, given),
            (Standing::Fails, failing, &[]),
            (Standing::Holds, holding, given),
        ];
        let cut = |(standing, union, rows): (_, &Vec<Polyhedron>, _)| {
            let members = union.iter().cartesian_product(&self.domain);
            (standing, members.map(|(member, cell)| member.and(cell.rows()).and(rows)).collect())
        };
        layers.map(cut).into()
    }

    fn everywhere(&self, names: &[String]) -> String {
        match (self.given.rows(), self.is_narrowed()) {
            ([], _) => format!("for all {}", self.all_values(names)),
            (_, false) => "wherever the delays make sense".into(),
            (_, true) => "wherever the assumption holds and the delays make sense".into(),
        }
    }

    fn is_narrowed(&self) -> bool {
        self.domain.iter().any(|cell| !cell.rows().is_empty())
    }

    fn all_values(&self, names: &[String]) -> String {
        format!(
            "values of {}{}",
            names.join(", "),
            if self.is_narrowed() { " that satisfy the assumption" } else { "" }
        )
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

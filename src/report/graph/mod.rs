//! The transition system of a process, as a drawing or as data for other tools.

mod aut;
mod clocks;
mod dot;
mod drawing;
mod layout;
mod svg;
mod timed;

use std::fmt::Display;

use self::drawing::Drawing;
use crate::check::Checker;
use crate::compile::{Compiler, Side};
use crate::diagnostic::{Diagnostic, harmless};
use crate::error::{Error, Result};
use crate::names::ExprId;
use crate::report::words::{grouped, settings};
use crate::witness::explain::naming::clipped;

/// How a transition system is written.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, clap::ValueEnum)]
pub enum GraphFormat {
    /// For Graphviz
    #[default]
    Dot,
    /// A picture, laid out by tcsp
    Svg,
    /// Aldebaran, for mCRL2 and CADP
    Aut,
    /// Each state with its transitions, to read in a terminal
    Text,
}

impl GraphFormat {
    /// The format that a file's extension names.
    pub fn of_path(path: &std::path::Path) -> Option<GraphFormat> {
        match path.extension()?.to_str()? {
            "dot" | "gv" => Some(GraphFormat::Dot),
            "svg" => Some(GraphFormat::Svg),
            "aut" => Some(GraphFormat::Aut),
            "txt" => Some(GraphFormat::Text),
            _ => None,
        }
    }

    /// The most states that are written unless more are asked for.
    pub fn default_limit(self) -> usize {
        match self {
            GraphFormat::Svg => 300,
            GraphFormat::Text => 1_000,
            GraphFormat::Dot => 10_000,
            GraphFormat::Aut => 10_000_000,
        }
    }
}

/// How the passing of time is drawn.
#[derive(Clone, Copy, Debug, PartialEq, Eq, clap::ValueEnum)]
pub enum TimeView {
    /// As guards and invariants on clocks, wherever that is possible
    Clocks,
    /// As transitions, with a state for each value of the timers
    Units,
}

/// What is asked of a graph.
#[derive(Clone, Copy)]
pub struct GraphOptions<'a> {
    pub format: GraphFormat,
    /// By default clocks, if the format has them.
    pub time: Option<TimeView>,
    pub max_states: usize,
    /// The constants that `-D` has replaced. Each format states them, except `aut`, which has no room for a comment.
    pub overrides: &'a [(String, String)],
}

/// The transition system of `process`, or why there is none: a fault in the script, or too many states.
pub fn render(
    checker: &mut Checker,
    process: ExprId,
    options @ GraphOptions { format, time, max_states, .. }: GraphOptions,
) -> std::result::Result<Box<dyn Display>, Diagnostic> {
    if (format, time) == (GraphFormat::Aut, Some(TimeView::Clocks)) {
        return Err(Diagnostic::error("the `aut` format has no clocks")
            .note("leave `--time clocks` out, or choose another format"));
    }
    let span = checker.compiler().evaluator.program()[process].span;
    let side = checker.side(process).map_err(|error| error.located(span))?;
    let (compiler, mut refusal) = (checker.compiler(), too_large(format, max_states).at(span));
    if side.timed && time != Some(TimeView::Units) && format != GraphFormat::Aut {
        match timed::draw(compiler, side, max_states) {
            Ok(Some(drawing)) => return write(compiler, &drawing, options).map_err(|error| error.located(span)),
            // Clocks ignore compressions, so the units may still be fewer.
            Ok(None) | Err(Error::Imprecise { .. }) => {}
            Err(Error::Unsupported(reason)) => {
                refusal = refusal.note(format!("its time is counted in units, since {reason}"))
            }
            Err(error) => return Err(error.located(span)),
        }
    }
    loop {
        match unit_by_unit(compiler, side, options) {
            Ok(Some(text)) => return Ok(text),
            // The time `u` of a prefix `a@u` was not counted far enough. Each value that is counted makes a state.
            Err(Error::Imprecise { prefix, needs }) if compiler.max_constant(prefix) <= max_states as i64 => {
                compiler.raise_max_constant(prefix, needs)
            }
            Ok(None) | Err(Error::Imprecise { .. }) => return Err(refusal),
            Err(error) => return Err(error.located(span)),
        }
    }
}

fn unit_by_unit(
    compiler: &mut Compiler,
    side: Side,
    options @ GraphOptions { format, max_states, .. }: GraphOptions,
) -> Result<Option<Box<dyn Display>>> {
    let (start, context) = (compiler.head_normal_form(side.term, side.context)?, side.context);
    if format == GraphFormat::Aut {
        let graph = compiler.explore(start, context, max_states)?;
        return Ok(graph.map(|graph| Box::new(aut::write(graph, &compiler.evaluator)) as _));
    }
    Drawing::new(compiler, start, context, max_states)?.map(|drawing| write(compiler, &drawing, options)).transpose()
}

fn write(compiler: &Compiler, drawing: &Drawing, options: GraphOptions) -> Result<Box<dyn Display>> {
    let given = settings(options.overrides.iter().map(|(name, value)| (name, value)));
    let title = (!given.is_empty()).then(|| format!("with {}", harmless(&clipped(&given, usize::MAX))));
    let text = match options.format {
        GraphFormat::Svg => svg::write(drawing, title, compiler.evaluator.limits()),
        GraphFormat::Dot => Ok(dot::write(drawing, title)),
        _ => Ok(title.map(|title| title + "\n").unwrap_or_default() + &drawing.listing()),
    };
    Ok(Box::new(text.map_err(|limit| Error::Limit(limit, "the drawing".into()))?))
}

fn too_large(format: GraphFormat, max_states: usize) -> Diagnostic {
    let states = grouped(max_states as u64);
    let diagnostic = match format {
        GraphFormat::Aut => Diagnostic::error(format!("this process has more than {states} states")),
        _ => Diagnostic::error(format!(
            "this process is too large to draw: it has more than {states} states or {} transitions",
            grouped(drawing::max_arrows(max_states) as u64)
        ))
        .note("`--format aut` writes far larger systems, for mCRL2 or CADP"),
    };
    diagnostic
        .note("try one component, smaller constants and delays (`-D N=2`), or a compression such as `sbisim(P)`")
        .note("`--max-states` raises the limit, and `:probe` in `tcsp repl` steps through a process of any size")
}

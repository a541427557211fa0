//! Runs the generated parser, and after an error runs it again without the faulty declaration.

use std::ops::Range;

use hashbrown::HashSet;
use lalrpop_util::ParseError;

use super::builder::Builder;
use super::layout::LayoutPass;
use super::recovery::{Recovery, SetAside};
use super::scanner::Scanned;
use super::token::{Gap, Lexeme, Token};
use super::tree::{AstId, AstKind, DeclarationId, Root, Tree};
use super::{Level, Loader, Origin, error, scanner};
use crate::diagnostic::{self, Diagnostic, ERROR_LIMIT};
use crate::source::{Sources, Span};

/// Each repair parses some of the script again.
const REPAIR_LIMIT: usize = 2 * ERROR_LIMIT;

// The generator repeats the grammar's imports in each of its modules, whether they are used there or not.
lalrpop_util::lalrpop_mod!(
    #[allow(unused_imports, clippy::all)]
    grammar,
    "/cspm.rs"
);

/// Adds a script, with all that it includes, to `tree`.
pub fn parse_script(
    tree: &mut Tree,
    sources: &mut Sources,
    script: Origin,
    loader: &dyn Loader,
) -> Result<Vec<DeclarationId>, Vec<Diagnostic>> {
    let scanned = scanner::scan_script(sources, script, loader)?;
    if !scanned.errors.is_empty() {
        return Err(scanned.errors);
    }
    let ParsedScript { declarations, errors, .. } = parse_scanned(tree, sources, scanned);
    if errors.is_empty() { Ok(declarations) } else { Err(errors) }
}

/// All that was understood of a script. A declaration with an error is `Unread`.
pub struct ParsedScript {
    pub declarations: Vec<DeclarationId>,
    pub errors: Vec<Diagnostic>,
    /// Whether text is missing that might declare anything, such as a file that could not be included.
    pub has_gaps: bool,
}

/// As [`parse_script`], but it also gives what lies around the errors.
pub fn parse_partly(tree: &mut Tree, sources: &mut Sources, script: Origin, loader: &dyn Loader) -> ParsedScript {
    match scanner::scan_script(sources, script, loader) {
        Ok(scanned) => parse_scanned(tree, sources, scanned),
        Err(errors) => ParsedScript { declarations: Vec::new(), errors, has_gaps: true },
    }
}

/// The text of a script and of whatever it includes, with nothing parsed.
pub fn files_of(script: Origin, loader: &dyn Loader) -> Sources {
    let mut sources = Sources::default();
    drop(scanner::scan_script(&mut sources, script, loader));
    sources
}

/// Adds an expression to `tree`. Messages call its text `name`.
pub fn parse_expression(
    tree: &mut Tree,
    sources: &mut Sources,
    name: &str,
    text: &str,
) -> Result<AstId, Vec<Diagnostic>> {
    let file = scanner::add_file(sources, name, text).map_err(|error| vec![error])?;
    parse_span(tree, sources, file.span())
}

pub(super) fn parse_span(tree: &mut Tree, sources: &Sources, span: Span) -> Result<AstId, Vec<Diagnostic>> {
    let lexemes = scanner::scan(sources.snippet(span), span.start);
    parse(tree, sources, &lexemes, Token::StartExpression, span).map(Root::unwrap_right).map_err(|stop| stop.errors)
}

/// Parses a script without looking at what its names mean.
pub fn check(script: Origin, loader: &dyn Loader) -> (Sources, Vec<Diagnostic>) {
    let mut sources = Sources::default();
    let errors = parse_script(&mut Tree::default(), &mut sources, script, loader).err();
    (sources, errors.unwrap_or_default())
}

/// The precedence of some text: `Operand` for `f(x)`, `Dot` for `c.1`, and `None` if it needs brackets, as `x + 1`.
pub fn level_of(text: &str) -> Option<Level> {
    if text.bytes().all(|byte| byte.is_ascii_alphanumeric()) {
        return Some(Level::Operand);
    }
    let mut tree = Tree::default();
    let root = parse_expression(&mut tree, &mut Sources::default(), "", text).ok()?;
    match tree[root].kind {
        _ if tree[root].bracketed => Some(Level::Operand),
        AstKind::Prefix(..) | AstKind::Infix(..) | AstKind::Chain(..) => None,
        AstKind::Dot(_) => Some(Level::Dot),
        _ => Some(Level::Operand),
    }
}

/// What a piece of typed text is, or is closest to being.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Input {
    Expression,
    Declarations,
    /// More text could make it right.
    Unfinished,
}

pub fn classify(text: &str) -> Input {
    let mut sources = Sources::default();
    let Some(file) = sources.add("", text) else { return Input::Declarations };
    let lexemes = scanner::scan(file.text(), 0);
    let attempt = |start| parse(&mut Tree::default(), &sources, &lexemes, start, file.span()).err();
    match (attempt(Token::StartScript), attempt(Token::StartExpression)) {
        (None, _) => Input::Declarations,
        (_, None) => Input::Expression,
        (Some(ParseFailure { progress: Reached::Offset(at), .. }), _)
            if file.text()[at as usize..].starts_with("include") =>
        {
            Input::Declarations
        }
        (_, Some(ParseFailure { progress: Reached::Complete, .. })) => Input::Expression,
        (Some(script), Some(expression)) if script.progress.max(expression.progress) == Reached::End => {
            Input::Unfinished
        }
        (Some(script), Some(expression)) if script.progress > expression.progress => Input::Declarations,
        _ => Input::Expression,
    }
}

pub fn is_unfinished(text: &str) -> bool {
    classify(text) == Input::Unfinished
}

/// How far the parser came before it first stopped.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
enum Reached {
    Offset(u32),
    /// The text ended too soon.
    End,
    /// The grammar was satisfied, though some other rule was not.
    Complete,
}

struct ParseFailure {
    errors: Vec<Diagnostic>,
    progress: Reached,
}

/// Where the grammar refused the text.
struct SyntaxError {
    error: Diagnostic,
    progress: Reached,
    /// How many tokens it had taken, and the next one unless the text had ended.
    accepted: usize,
    found: Option<Lexeme>,
}

/// Stops at the first syntax error.
fn parse(
    tree: &mut Tree,
    sources: &Sources,
    lexemes: &[Lexeme],
    start: Token,
    whole: Span,
) -> Result<Root, ParseFailure> {
    let nothing = SetAside::new();
    let mut builder = Builder::new(tree, sources, &nothing);
    let (first_node, start) = (builder.tree.nodes.len(), opening(start, whole));
    let outcome = run(&mut builder, lexemes, start);
    let worded = builder.errors.len();
    builder.claim_rest(first_node);
    let progress = match outcome {
        Ok(root) if builder.errors.is_empty() => return Ok(root),
        Ok(_) => Reached::Complete,
        Err(stop) => {
            // What is unclaimed might have been claimed by the rest.
            builder.errors.splice(worded.., [stop.error]);
            stop.progress
        }
    };
    Err(ParseFailure { errors: diagnostic::in_order(builder.errors), progress })
}

fn opening(token: Token, whole: Span) -> Lexeme {
    Lexeme { token, gap: Gap::SameLine, span: Span::new(whole.start, whole.start) }
}

fn parse_scanned(tree: &mut Tree, sources: &Sources, Scanned { lexemes, whole, errors }: Scanned) -> ParsedScript {
    let start = opening(Token::StartScript, whole);
    let mut recovery = Recovery::new(sources, lexemes);
    let mut parsed = ParsedScript { declarations: Vec::new(), has_gaps: !errors.is_empty(), errors };
    if let Err(stop) = build(tree, sources, &recovery, start, &mut parsed) {
        repair_all(sources, &mut recovery, start, *stop, &mut parsed);
        parsed.has_gaps |= build(tree, sources, &recovery, start, &mut parsed).is_err();
    }
    ParsedScript { errors: diagnostic::in_order(parsed.errors), ..parsed }
}

/// Gives `parsed` the declarations and the faults that the actions find, or else leaves it and the tree as they were.
fn build(
    tree: &mut Tree,
    sources: &Sources,
    recovery: &Recovery,
    start: Lexeme,
    parsed: &mut ParsedScript,
) -> Result<(), Box<SyntaxError>> {
    let (nodes, declarations, repeats) = (tree.nodes.len(), tree.declarations.len(), tree.repeats.len());
    let mut builder = Builder::new(tree, sources, &recovery.set_aside);
    let root = run(&mut builder, &recovery.lexemes, start).inspect_err(|_| {
        builder.tree.nodes.truncate(nodes);
        builder.tree.declarations.truncate(declarations);
        builder.tree.repeats.truncate(repeats);
    })?;
    builder.claim_rest(nodes);
    let worded = builder.errors.iter().filter_map(Diagnostic::span).map(|span| span.start);
    let faults = worded.chain(builder.unworded.iter().copied()).collect();
    if builder.errors.is_empty() || builder.set_faulty_aside(declarations, faults) {
        parsed.declarations = root.unwrap_left();
    } else {
        parsed.has_gaps = true;
    }
    parsed.errors.append(&mut builder.errors);
    Ok(())
}

/// Sets declarations aside until the grammar takes the rest, or there are more errors than would be shown.
fn repair_all(
    sources: &Sources,
    recovery: &mut Recovery,
    start: Lexeme,
    mut stop: SyntaxError,
    parsed: &mut ParsedScript,
) {
    let mut reported = HashSet::new();
    for _ in 0..REPAIR_LIMIT {
        parsed.has_gaps |= stop.found.is_some_and(|found| is_open_comment(sources, found));
        let faulty = recovery.blame(start, stop.accepted, stop.found.map(|found| found.token));
        // It can take several repairs to get past one token.
        if reported.insert(stop.found.map(|found| found.span)) {
            let earlier = stop.found.and_then(|found| left_unfinished(sources, recovery, start, faulty.clone(), found));
            parsed.errors.push(earlier.unwrap_or(stop.error));
        }
        recovery.replace(faulty);
        let Some(next) = first_error(sources, recovery, recovery.rest(), start) else { return };
        stop = next;
    }
    recovery.give_up();
    parsed.has_gaps = true;
}

/// The error at the end of a faulty declaration, if the parser ran on from there and `found` belongs to the next.
fn left_unfinished(
    sources: &Sources,
    recovery: &Recovery,
    start: Lexeme,
    faulty: Range<usize>,
    found: Lexeme,
) -> Option<Diagnostic> {
    let lexemes = recovery.cut_before(faulty, found)?;
    let SyntaxError { error, found: refused, .. } = first_error(sources, recovery, &lexemes, start)?;
    let notes = vec![format!("line {} looks like the start of another declaration", sources.start(found.span).line)];
    (refused?.span == lexemes.last()?.span).then_some(Diagnostic { notes, ..error })
}

fn first_error(sources: &Sources, recovery: &Recovery, lexemes: &[Lexeme], start: Lexeme) -> Option<SyntaxError> {
    run(&mut Builder::new(&mut Tree::default(), sources, &recovery.set_aside), lexemes, start).err().map(|stop| *stop)
}

fn is_open_comment(sources: &Sources, found: Lexeme) -> bool {
    sources.snippet(found.span).starts_with("{-")
}

fn run(builder: &mut Builder, lexemes: &[Lexeme], start: Lexeme) -> Result<Root, Box<SyntaxError>> {
    let mut layout = LayoutPass::new(lexemes, start);
    let tokens = std::iter::once(start).chain(&mut layout).map(|lexeme| (lexeme.span.start, lexeme, lexeme.span.end));
    let (found, expected) = match grammar::StartParser::new().parse(builder, tokens) {
        Ok(root) => return Ok(root),
        Err(ParseError::UnrecognizedToken { token, expected }) => (Some(token.1), expected),
        Err(ParseError::UnrecognizedEof { expected, .. }) => (None, expected),
        Err(other) => unreachable!("neither the tokens nor the actions can fail: {other:?}"),
    };
    let stop = found.filter(|&found| !is_open_comment(builder.sources, found));
    Err(Box::new(SyntaxError {
        error: error::unexpected(builder.sources, &layout, found, &expected),
        progress: stop.map_or(Reached::End, |found| Reached::Offset(found.span.start)),
        accepted: layout.handed_out - usize::from(found.is_some()),
        found,
    }))
}

//! Runs the generated parser, and starts it again after an error so that several can be reported at once.

use lalrpop_util::ParseError;

use super::builder::Builder;
use super::layout::LayoutPass;
use super::token::{Gap, Lexeme, Token};
use super::tree::{AstId, AstKind, DeclarationId, Root, Tree};
use super::{Level, Loader, Origin, error, scanner};
use crate::diagnostic::{self, Diagnostic, ERROR_LIMIT};
use crate::source::{Sources, Span};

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
    let (lexemes, whole) = scanner::scan_script(sources, script, loader)?;
    parse(tree, sources, lexemes, Token::StartScript, whole).map(Root::unwrap_left).map_err(|failure| failure.errors)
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
    parse(tree, sources, lexemes, Token::StartExpression, span).map(Root::unwrap_right).map_err(|stop| stop.errors)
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
    let attempt = |start| parse(&mut Tree::default(), &sources, lexemes.clone(), start, file.span()).err();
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

fn parse(
    tree: &mut Tree,
    sources: &Sources,
    lexemes: Vec<Lexeme>,
    start: Token,
    whole: Span,
) -> Result<Root, ParseFailure> {
    let start = Lexeme { token: start, gap: Gap::SameLine, span: Span::new(whole.start, whole.start) };
    let first_node = tree.nodes.len();
    let mut layout = LayoutPass::new(lexemes, start);
    let mut builder = Builder { tree, sources, errors: Vec::new() };
    let outcome = run(&mut builder, &mut layout, start);
    let mut errors = std::mem::take(&mut builder.errors);
    let (first_error, progress) = match outcome {
        Ok(root) => {
            errors.extend(builder.claim_rest(first_node));
            if errors.is_empty() {
                return Ok(root);
            }
            return Err(ParseFailure { errors: diagnostic::in_order(errors), progress: Reached::Complete });
        }
        Err(stop) => stop,
    };
    // What the actions would say of a script with gaps in it cannot be trusted, so only syntax errors are added.
    errors.push(first_error);
    while start.token == Token::StartScript && errors.len() <= ERROR_LIMIT && layout.recover() {
        errors.extend(run(&mut builder, &mut layout, start).err().map(|stop| stop.0));
    }
    builder.claim_rest(first_node);
    Err(ParseFailure { errors: diagnostic::in_order(errors), progress })
}

fn run(builder: &mut Builder, layout: &mut LayoutPass, start: Lexeme) -> Result<Root, (Diagnostic, Reached)> {
    let tokens = std::iter::once(start).chain(&mut *layout).map(|lexeme| (lexeme.span.start, lexeme, lexeme.span.end));
    let (found, expected) = match grammar::StartParser::new().parse(builder, tokens) {
        Ok(root) => return Ok(root),
        Err(ParseError::UnrecognizedToken { token, expected }) => (Some(token.1), expected),
        Err(ParseError::UnrecognizedEof { expected, .. }) => (None, expected),
        Err(other) => unreachable!("neither the tokens nor the actions can fail: {other:?}"),
    };
    let is_open_comment = |found: &Lexeme| builder.sources.snippet(found.span).starts_with("{-");
    let stop = found.filter(|found| !is_open_comment(found));
    let progress = stop.map_or(Reached::End, |found| Reached::Offset(found.span.start));
    Err((error::unexpected(builder.sources, layout, found, &expected), progress))
}

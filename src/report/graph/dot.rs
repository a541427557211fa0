//! Graphviz's language.

use super::drawing::{ArrowKind, Drawing};

const PREAMBLE: &str = r##"digraph {
  node [shape=box, style="rounded,filled", fillcolor="#f6f8fa", color="#8c959f", fontname="monospace", fontsize=11];
  edge [color="#424a53", fontname="monospace", fontsize=11, arrowsize=0.7];
  start [shape=point, fillcolor="#424a53"];
  start -> 0;
"##;

pub fn write(drawing: &Drawing, title: Option<String>) -> String {
    let title = title.map(|title| format!("  label={};\n", quoted(&[title])));
    let states = drawing.states.iter().enumerate().map(|(number, state)| {
        let style = if state.is_stuck { r##", color="#cf222e", fillcolor="#ffebe9""## } else { "" };
        format!("  {number} [label={}{style}];\n", quoted(&state.caption()))
    });
    let arrows = drawing.arrows.iter().map(|arrow| {
        let style = match arrow.kind {
            ArrowKind::Visible => "",
            ArrowKind::Hidden => r##", color="#8c959f", fontcolor="#656d76", arrowhead=empty"##,
            ArrowKind::Evolution => r##", color="#0969da", fontcolor="#0969da", style=dashed"##,
        };
        format!("  {} -> {} [label={}{style}];\n", arrow.from, arrow.to, quoted(&arrow.caption()))
    });
    PREAMBLE.to_owned() + &title.into_iter().chain(states).chain(arrows).collect::<String>() + "}\n"
}

/// Graphviz reads entities and backslash sequences inside a label.
fn quoted(lines: &[String]) -> String {
    let escaped = |line: &String| line.replace('\\', "\\\\").replace('"', "\\\"").replace('&', "&amp;");
    format!("\"{}\"", lines.iter().map(escaped).collect::<Vec<_>>().join("\\n"))
}

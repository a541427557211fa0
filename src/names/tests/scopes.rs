//! What names refer to, in expressions, modules and `Timed` sections, and in text that is added later.

use super::*;
use crate::syntax::{NoFiles, Origin};

fn free_names(script: &str, name: &str) -> Vec<String> {
    let program = loaded(script).1;
    program.free_names(body(&program, name)).into_iter().map(|name| program.name(name).to_owned()).collect()
}

#[test]
fn binders_scope_over_what_follows_them() {
    let free = |expression: &str| free_names(&format!("channel c\nx = 0\ny = 0\nit = {expression}"), "it");
    assert_eq!(free("c?x:{x}!x -> x"), ["c", "x"]);
    assert_eq!(free("c?x?y:{x}@u ->{u} y"), ["c"]);
    assert_eq!(free("{y | x <- y, y <- x}"), ["y"]);
    assert_eq!(free("[| x |] x : {} @ x"), ["x"]);
    assert_eq!(free("|| x : {} @ [x] x"), [""; 0]);
    assert_eq!(free("x [[y <- y | y <- {}, x <- {}]]"), ["x"]);
    assert_eq!(free("let x = y\ny = x within x"), [""; 0]);
}

#[test]
fn a_constructor_in_a_pattern_is_a_constant() {
    let program = loaded("f(Red, True, x, -1, (a.b).c, \"h\" ^ s ^ <t>) = 0\ndatatype Colour = Red").1;
    let DefinitionKind::Function(clauses) = &program.definitions[0].kind else { panic!() };
    let kinds: Vec<_> = clauses[0].groups[0].iter().map(|&id| &program[id].kind).collect();
    use PatternKind::{Concatenation, Constructor, Dot, Variable};
    assert!(matches!(kinds[..], [Constructor(_), _, Variable(_), _, Dot(parts), Concatenation { front, back, .. }]
        if parts.len() == 3 && front.len() == 1 && back.len() == 1));
    assert_eq!(kinds[1], &PatternKind::Literal(Literal::Bool(true)));
    assert_eq!(kinds[3], &PatternKind::Literal(Literal::Int(-1)));
}

#[test]
fn built_ins_can_be_shadowed_and_imported() {
    let program = loaded("P = normal(WAIT)\nWAIT = STOP\ntransparent normal, normal").1;
    let names = program.free_names(body(&program, "P"));
    assert!(matches!(names[..], [Name::Builtin(Builtin::Normal), Name::Definition(_)]));
}

#[test]
fn name_errors_say_what_to_do() {
    assert_refused(&[
        ("Buffer = STOP\nP = Bufer", "2: `Bufer` is not defined; did you mean `Buffer`?"),
        ("P = Stop", "did you mean `STOP`?"),
        ("f(count) = cuont", "did you mean `count`?"),
        ("P = sbisim(STOP)", "add `transparent sbisim`"),
        ("P = prioritise(STOP, <>)", "add `external prioritise`"),
        ("P = timed_priority(STOP)", "only inside a `Timed` section"),
        ("transparent diamnd", "did you mean `diamond`?"),
        ("x = 1\nx = 2", "2: `x` is defined twice"),
        ("channel P\nP = STOP", "2: `P` is defined twice"),
        ("f(0) = 1\ng = 2\nf(1) = 3", "must stand together"),
        ("f(0) = 1\nf(1, 2) = 3", "different numbers of arguments"),
        ("f(x)(x) = 1", "`x` is bound twice"),
        ("subtype S = x\nx = 1", "`x` is not a constructor"),
        ("Timed { P = STOP }", "add `channel tock`"),
        ("P = let Timed { Q = STOP } within Q\nchannel tock : Bool", "a channel with no fields"),
        ("channel tock\nTimed { P = tock$x -> STOP }", "no meaning inside a `Timed` section"),
        ("f :: Eq b => (a) -> a\nf(x) = x", "`b` is not a type variable"),
    ]);
    assert_eq!(errors("x = y\nz = w").len(), 2);
}

const COUNTER: &str = "module M(limit)\n hidden = limit\nexports\n channel c\n top = hidden\nendmodule\n";

#[test]
fn each_instance_is_a_fresh_copy() {
    let script = format!("{COUNTER}instance I = M(1)\nmodule N\nexports\ninstance J = M(I::top)\nendmodule");
    let program = loaded(&script).1;
    assert_eq!(program.channels().map(|id| program[id].name.as_str()).collect::<Vec<_>>(), ["I::c", "N::J::c"]);
    assert_eq!(shown(&script, "N::J::top"), "N::J::hidden");
    let argument = program.definitions.iter().find(|definition| definition.name == "N::J::limit").unwrap();
    assert!(matches!(argument.kind, DefinitionKind::Value(value) if program.show(value) == "I::top"));
}

#[test]
fn a_module_without_instances_is_checked_but_has_no_events() {
    let program = loaded(COUNTER).1;
    assert_eq!((program.constructors.len(), program.channels().count()), (1, 0));
    assert!(program.definitions.iter().all(|definition| definition.template));
    assert_refused(&[("module M(x)\nexports\ny = z\nendmodule", "3: `z` is not defined")]);
}

#[test]
fn modules_keep_their_members_to_themselves() {
    let after = |rest: &str| format!("{COUNTER}instance I = M(1)\n{rest}");
    assert_refused(&[
        (&after("x = I::hidden"), "private to its module"),
        (&after("x = I::tpo"), "did you mean `top`?"),
        (&after("x = M::top"), "has parameters"),
        (&after("x = I"), "is a module, not a value"),
        (&after("instance J = M(1, 2)"), "takes 1 argument, not 2"),
        ("module M\nexports\ninstance I = M\nendmodule", "not a module declared before"),
        ("module M\nexports\nx = y\nendmodule\ninstance I = M\ninstance J = M", "3: `y` is not defined"),
    ]);
}

#[test]
fn sections_are_lexical() {
    let program = loaded("channel tock\nU = STOP\nTimed(\\ _ @ 2) {\nP = U\nTimed { Q = STOP }\n}").1;
    let section = |name| program[body(&program, name)].section.map(|id| program[id].duration.is_some());
    assert_eq!([section("U"), section("P"), section("Q")], [None, Some(true), Some(false)]);
}

#[test]
fn an_inner_annotation_shares_the_outer_type_variables() {
    let program = loaded("f :: (a, N) -> a\nf(x, n) = let g :: (b) -> a\ng(y) = x within g(1)\nnametype N = {0}").1;
    let introduced = program.definitions.iter().filter_map(|definition| definition.annotation.as_ref());
    let introduced: Vec<_> = introduced.flat_map(|scheme| &scheme.variables).map(|&id| &program[id].name).collect();
    assert_eq!(introduced, ["a", "b"]);
}

#[test]
fn an_override_replaces_a_constant() {
    let text = "Size = 1\n(lo, hi) = (0, 9)\nf(x) = x\nchannel c";
    let with =
        |name: &str, value: &str| load(Origin::Text { name: "a", text }, &NoFiles, &[(name.into(), value.into())]);
    for name in ["Size", "hi"] {
        let program = unwrap(with(name, "lo + 2")).1;
        assert_eq!(program.show(body(&program, name)), "lo + 2");
    }
    for (name, value, words) in [
        ("size", "1", "did you mean `Size`?"),
        ("f", "1", "names no constant"),
        ("c", "1", "names no constant"),
        ("Size", "1 +", "expected an expression"),
        ("Size", "nowhere", "`nowhere` is not defined"),
    ] {
        let (sources, result) = with(name, value);
        assert!(describe(&sources, &result.unwrap_err())[0].contains(words), "{name}={value}");
    }
}

#[test]
fn later_declarations_hide_earlier_ones_and_a_failure_changes_nothing() {
    let (mut sources, mut program) = loaded(&format!("{COUNTER}x = 1\ny = x"));
    let mut add =
        |program: &mut Program, text| program.add_script(&mut sources, Origin::Text { name: "", text }, &NoFiles, &[]);
    let (before, old) = (shape(&program), program.lookup("x").unwrap());
    assert!(add(&mut program, "x = 2\nz = missing").is_err());
    assert!(shape(&program) == before && program.lookup("z").is_none());
    add(&mut program, "x = 3\ninstance I = M(x)").unwrap();
    assert_eq!(program.free_names(body(&program, "y")), [old]);
    let added = program.add_expression(&mut sources, "", "let p = x\nq = p\nwithin\nq").unwrap();
    assert_eq!(program.free_names(added), [program.lookup("x").unwrap()]);
    let names = program.names_in_scope();
    let known = |name: &str| names.iter().any(|known| known == name);
    assert!(known("I::top") && known("STOP") && !known("I::hidden") && !known("normal"));
}

#[test]
fn the_manual_lists_every_built_in() {
    let words: Vec<_> = include_str!("../../../docs/language.md").split([' ', '`']).collect();
    for builtin in Builtin::ALL {
        assert!(words.contains(&builtin.name()), "{builtin:?}");
    }
}

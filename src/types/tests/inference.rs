use super::*;
use crate::names::Builtin;

#[test]
fn values_have_their_principal_types() {
    for (expression, expected) in [
        ("(1, true, 'x', \"s\")", "(Int, Bool, Char, <Char>)"),
        ("{<n, n + 1> | n <- {0..3}, n != 2}", "{<Int>}"),
        ("(| Red => go |)", "(| Colour => Event |)"),
        ("\\ f, x @ f(f(x))", "((a) -> a, a) -> a"),
        ("\\ <x>^rest @ (x, #rest)", "(<a>) -> (a, Int)"),
        ("\\ whole@@(x, _) @ if x then whole else (false, 1)", "((Bool, Int)) -> (Bool, Int)"),
        ("\\ x, y @ x <= y", "Ord a => (a, a) -> Bool"),
        ("relational_image", "(Eq a, Set b) => ({(a, b)}) -> (a) -> {b}"),
        ("go -> STOP [] SKIP", "Proc"),
    ] {
        assert_eq!(type_of("external relational_image", expression), expected);
    }
}

#[test]
fn every_builtin_has_a_type() {
    let (_, program, mut types) = accepted("");
    let mut checker = super::super::Inference::new(&program, &mut types.store, &mut types.tables);
    for &builtin in Builtin::ALL {
        let ty = checker.builtin_type(builtin, Default::default());
        assert!(!checker.store.is_variable(ty) && !checker.show(ty).contains('_'), "{builtin:?}");
    }
}

#[test]
fn the_top_level_is_polymorphic_in_any_order() {
    accepts("both = (twice(1), twice(Red))\ntwice(x) = <x, x>");
    accepts("(none, same) = (<>, \\ x @ x)\na = (none ^ <1>, none ^ <go>, same(1), same(go))");
    assert_eq!(type_of("even(<>) = true\neven(<_>^s) = odd(s)\nodd(s) = not even(s)", "odd"), "(<a>) -> Bool");
}

#[test]
fn a_local_definition_is_polymorphic_only_when_annotated() {
    refuses("a = let wrap(x) = <x> within (wrap(1), wrap(Red))", "expected `Int`, found `Colour`", "Red");
    accepts("a = let wrap :: (t) -> <t>\n wrap(x) = <x> within (wrap(1), wrap(Red))");
}

#[test]
fn no_type_contains_itself() {
    refuses("nest(x) = nest(<x>)", "expected `a`, found `<a>`", "<x>");
}

#[test]
fn each_operand_of_a_process_is_checked() {
    for (process, place) in [
        ("7 & STOP", "7"),
        ("STOP [] 7", "7"),
        ("STOP \\ {7}", "{7}"),
        ("STOP [| {go} |] 7", "7"),
        ("STOP [ {go} || 7 ] STOP", "7"),
        ("STOP [| 7 |> STOP", "7"),
        ("STOP [>{Red} STOP", "Red"),
        ("STOP /\\{Red} STOP", "Red"),
        ("go ->{Red} STOP", "Red"),
        ("go@u -> u", "u"),
        ("|| i : {0} @ [{i}] STOP", "{i}"),
        ("[] i : <0> @ STOP", "<0>"),
        ("; i : {0} @ STOP", "{0}"),
        ("WAIT_BETWEEN(1, Red)", "Red"),
    ] {
        refuses(&format!("P = {process}"), "expected", place);
    }
}

#[test]
fn each_part_of_an_assertion_is_checked() {
    accepts("assert STOP :[bounded response]: ({go}, {|num|}, 3)\nassert 1 < 2");
    refuses("assert STOP [T= go", "expected a process, found an event", "go");
    refuses("assert STOP :[has trace]: <1>", "expected `<Event>`", "<1>");
    refuses("assert STOP [T= STOP :[tau priority over]: go", "expected `{Event}`", "go");
    refuses("assert STOP :[bounded response]: ({go}, {go}, Red)", "expected `Int`", "Red");
    refuses("assert STOP :[symmetric]: diff(Colour, {| Ack |})", "expected `{Colour}`", "{| Ack |}");
    refuses("assert STOP", "expected `Bool`, found a process", "STOP");
}

#[test]
fn a_timed_section_takes_a_function_from_events_to_times() {
    accepts("channel tock\nTimed(\\ _ @ 1) { P = go -> P }");
    refuses("channel tock\nslow(_) = true\nTimed(slow) { P = go -> P }", "expected `(Event) -> Int`", "slow");
}

#[test]
fn each_instance_has_its_own_types() {
    let module = "module M(S)\nexports\ndatatype T = Tag.S\nchannel c : S\nendmodule\n";
    let instances = format!("{module}instance A = M(Bool)\ninstance B = M(Colour)\n");
    accepts(module);
    assert_eq!(type_of(&instances, "(A::c, B::Tag)"), "(Bool => Event, Colour => B::T)");
    refuses(&format!("{instances}x = union(A::T, B::T)"), "expected `{A::T}`", "B::T");
    refuses("module M(S)\nexports\nx = not 1\nendmodule", "expected `Bool`", "1");
}

#[test]
fn processes_are_told_from_values() {
    let script = "P = go -> P\nQ(n)(m) = let R = go -> Q(n)(m)\n k = n within R\nsame(x) = x\nf = \\ x @ STOP\nn = 1\n\
                  (S, z) = (SKIP, 0)\ndatatype Job = Run.Proc\nstart(Run.p) = p";
    let (_, program, types) = accepted(script);
    let processes = program.definition_ids().filter(|&id| types.is_process(id));
    let mut names: Vec<_> = processes.map(|id| program[id].name.as_str()).collect();
    names.sort_unstable();
    assert_eq!(names, ["P", "Q", "R", "S", "start"]);
}

#[test]
fn an_added_expression_is_checked_and_leaves_no_trace() {
    let (mut sources, mut program, mut types) = accepted("same(x) = x");
    let mut add = |text: &str| {
        let expr = program.add_expression(&mut sources, "input", text).unwrap();
        types.add_expression(&program, expr).map(|found| found.is_process).map_err(|errors| errors.len())
    };
    assert_eq!(add("same(1) and true"), Err(1));
    assert_eq!(add("let P = go -> P within same(P)"), Ok(true));
    assert_eq!(add("same(go)"), Ok(false));
}

#[test]
fn a_faulty_print_does_not_stop_the_script() {
    let (_, program, types) = accepted("print 1 + go\nprint 1 + 1");
    let faults = program.queries.iter().map(|query| match query {
        crate::names::Query::Print(print) => types.print_fault(*print.expr.as_ref().unwrap()).is_some(),
        _ => unreachable!(),
    });
    assert_eq!(faults.collect::<Vec<_>>(), [true, false]);
}

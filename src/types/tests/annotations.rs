use super::*;

#[test]
fn an_annotation_narrows_a_type() {
    assert_eq!(type_of("none :: {Colour}\nnone = {}", "none"), "{Colour}");
    refuses("same :: (Int) -> Int\nsame(x) = x\nv = same(Red)", "expected `Int`, found `Colour`", "Red");
    accepts("None :: {Int}\nNone = {}\nc :: Int => Event\nchannel c : None");
}

#[test]
fn a_definition_lives_up_to_its_annotation() {
    refuses("next :: (t) -> Int\nnext(x) = x + 1", "expected `Int`, found `t`", "x");
    refuses("f :: (Int) -> Int\nf(x, y) = x", "found a function of 2 arguments", "f");
    refuses("has :: (t, <t>) -> Bool\nhas(x, s) = elem(x, s)", "`t` cannot be compared", "x");
    refuses("c :: Colour => Event\nchannel c : Bool", "expected `Colour => Event`", "c");
    accepts("has :: Ord t => (t, <t>) -> Bool\nhas(x, s) = elem(x, s)");
}

#[test]
fn an_annotation_frees_recursion_from_one_type() {
    accepts("depth :: (t, Int) -> Int\ndepth(x, n) = if n == 0 then 0 else depth(<x>, n - 1)");
    accepts(
        "f :: (s) -> s\nf(x) = keep(x)\ng :: (t) -> t\ng(x) = keep(x)\nkeep(x) = if f(true) and g(true) then x else x",
    );
}

#[test]
fn inner_annotations_see_outer_variables() {
    accepts("f :: (t) -> <t>\nf(x) = let s :: <t>\n s = <x> within s");
}

#[test]
fn a_type_is_named_even_where_a_value_hides_it() {
    accepts("module M(Colour)\nexports\nf :: (Colour) -> Bool\nf(c) = c == Red\nendmodule\ninstance I = M({Red})");
    assert_eq!(
        type_of("nametype Both = Bool.Colour\nf :: (Both) -> Both\nf(x) = x", "f"),
        "(Bool.Colour) -> Bool.Colour"
    );
}

#[test]
fn annotations_describe_channels() {
    accepts("Emit :: (t => Event, t) -> Proc\nEmit(c, x) = c.x -> STOP\nP = Emit(num, 1) [] Emit(pair, 1.true)");
    let all = "All :: (t =>* Event) -> {Event}\nAll(c) = {| c |}\n";
    accepts(&format!("{all}A = union(All(go), All(route.Red))"));
    refuses(&format!("{all}A = All(Wrap)"), "expected an event, found `Packet`", "All");
    assert_eq!(errors("f :: (Int =>* Event) -> Int\nf(_) = 0")[0].0, "only a type variable may stand before `=>*`");
}

#[test]
fn an_annotation_may_make_a_pattern_partial() {
    accepts("first :: (Bool => Event) -> Int\nfirst(pair.n) = n\nv = first(pair.1)");
}

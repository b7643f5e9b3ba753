use expect_test::expect;

use super::{check, graph, import, options};

/// `while LogicalNot(h): h = ClipByValue(h, k)`
const LOOP: &str = r#"
    x = input
    k = input
    start = Enter x | frame_name=s:"f"
    fixed = Enter k | frame_name=s:"f" is_constant=b:true
    h = Merge start next
    more = LogicalNot h
    test = LoopCond more
    fork = Switch h test
    going = Identity fork:1
    two = 2 ^going
    step = ClipByValue going fixed two
    next = NextIteration step
    y = Exit fork
"#;

#[test]
fn a_frame_becomes_a_while_that_passes_its_invariants_through() {
    check(
        LOOP,
        expect![[r#"
        signature "serving_default" = @main("x", "k") -> ("y")

        func @f_body(%0, %1) {
          %2 = tf.ClipByValue(%0, %1, i32(2)) at "step"
          yield %2, %1
        }

        func @f_cond(%0, %1) {
          %2 = tf.LogicalNot(%0) at "more"
          yield %2
        }

        func @main(%0: f32[2], %1: f32[2]) {
          %2, %3 = tf.While(%0, %1) {body = @f_body, cond = @f_cond} at "f"
          yield %2
        }
    "#]],
    );
}

#[test]
fn the_order_of_the_nodes_does_not_matter() {
    let reversed: Vec<&str> = LOOP.lines().rev().collect();
    let options = options(&["x", "k"], &["y"]);
    assert_eq!(
        import(graph(&reversed.join("\n")), &options),
        import(graph(LOOP), &options)
    );
}

#[test]
fn a_loop_in_a_branch_knows_the_outcome_of_that_branch() {
    let inside = LOOP
        .replace("Enter x", "Enter outer:1")
        .replace("ClipByValue going", "ClipByValue again:1")
        .replace("y = Exit", "end = Exit");
    let around = r#"p = IsNan x
        outer = Switch x p
        entered = Enter p | frame_name=s:"f" is_constant=b:true
        again = Switch going entered
        y = Merge end outer"#;
    let ir = import(graph(&(inside + around)), &options(&[], &["y"]));
    assert_eq!(
        ["tf.If", "tf.While", "tf.ClipByValue"].map(|op| ir.matches(op).count()),
        [1, 1, 1],
        "{ir}"
    );
}

#[test]
fn a_step_can_be_cut_out_of_a_loop() {
    expect![[r#"
        signature "serving_default" = @main("going", "k") -> ("step")

        func @main(%0: f32[*], %1: f32[2]) {
          %2 = tf.ClipByValue(%0, %1, i32(2)) at "step"
          yield %2
        }
    "#]]
    .assert_eq(&import(
        graph(&LOOP.replace("fork:1", "fork:1 | T=type:DT_FLOAT")),
        &options(&["going", "k"], &["step"]),
    ));
}

#[test]
fn malformed_frames_are_refused_by_name() {
    let edits = [
        ("LoopCond more", "Identity more"),
        ("Merge start next", "Merge start next fixed"),
        ("Exit fork", "Exit step"),
        ("ClipByValue going fixed", "ClipByValue going start"),
        ("ClipByValue going fixed", "ClipByValue going fork"),
        (
            "Enter k | frame_name=s:\"f\"",
            "Enter k | frame_name=s:\"g\"",
        ),
        ("NextIteration step", "Identity step"),
        ("Exit fork", "Exit x"),
    ];
    let refusal = |(old, new)| import(graph(&LOOP.replace(old, new)), &options(&[], &["y"])) + "\n";
    expect![[r#"
        error: the loop "f" is malformed: it has 0 LoopCond nodes, not one
        error: the loop "f" is malformed: node "h" should be a Merge of one Enter and one NextIteration
        error: the loop "f" is malformed: node "y" should take a loop value from output 0 of its Switch
        error: the loop "f" is malformed: node "step" should be a Merge of one Enter and one NextIteration
        error: the loop "f" is malformed: node "step" needs both outputs of the loop's Switch
        error: node "step" has inputs from inside two loops, "g" and "f"
        error: node "h" is on a cycle that is not a loop
        error: node "y" is part of a loop, but no Enter leads to it
    "#]]
    .assert_eq(&edits.map(refusal).concat());
}

#[test]
fn a_long_chain_does_not_overflow_the_stack() {
    let links = (0..50_000)
        .rev()
        .map(|index| format!("n{} = Neg n{index}\n", index + 1));
    let ir = import(
        graph(&(links.collect::<String>() + "n0 = input")),
        &options(&[], &["n50000"]),
    );
    assert_eq!(ir.matches("tf.Neg").count(), 50_000);
}

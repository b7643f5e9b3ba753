use expect_test::{Expect, expect};

use super::*;
use crate::ir::Module;
use crate::passes::prune::{Slots, prune};
use crate::passes::testing::check_once;

type Pass = fn(&mut Function) -> Result<()>;

/// Infers the types in `input`, and runs `passes` on it.
fn check(passes: &[Pass], input: &str, expected: Expect) {
    let infer: Pass = |func| rebuild(func, |r, b, op| r.copy(b, op)).map(|typed| *func = typed);
    let run = |module: &mut Module| -> Result<()> {
        for pass in [&[infer], passes].concat() {
            module.functions.values_mut().try_for_each(pass)?;
            prune(module, Slots::Prune);
        }
        Ok(())
    };
    check_once(run, input, expected);
}

/// A function of `arguments` with a loop of `trips` iterations on the counter `%k` and the given slots.
fn counted(
    arguments: &str,
    trips: &str,
    [inits, slots]: [&str; 2],
    body: &str,
    after: &str,
) -> String {
    let (before, inits) = inits.rsplit_once(';').unwrap_or(("", inits));
    format!(
        "func @f({arguments}) {{ {before}
           %k, {slots} = tfl.while(i32(0), {inits})
             cond(%k, {slots}) {{ %go = tfl.less(%k, {trips}); yield %go }}
             body(%k, {slots}) {{ %next = tfl.add(%k, i32(1)); {body} }}
           {after} }}"
    )
}

#[test]
fn tests_on_two_counters_become_one_comparison() {
    let input = "func @f(%x: f32[9], %limit: i32) {
        %n, %i, %sum = tfl.while(i32(0), i32(8), f32(0.0))
          cond(%n, %i, %sum) { %a = tfl.less(%n, %limit); %b = tfl.greater_equal(%i, i32(0)); %go = tfl.logical_and(%a, %b); yield %go }
          body(%n, %i, %sum) {
            %m = tfl.add(%n, i32(1)); %j = tfl.sub(%i, i32(1)); %v = tfl.gather(%x, %i); %s = tfl.add(%sum, %v); yield %m, %j, %s }
        yield %sum, %i }";
    check(
        &[count::count],
        input,
        expect![[r#"
        func @f(%0: f32[9], %1: i32) {
          %2: i32 = tfl.minimum(%1, i32(9))
          %3: f32, %4: i32 = tfl.while(f32(0.0), i32(0))
            cond(%5: f32, %6: i32) {
              %7: bool = tfl.less(%6, %2)
              yield %7
            }
            body(%8: f32, %9: i32) {
              %10: i32 = tfl.sub(i32(8), %9)
              %11: i32 = tfl.add(%9, i32(1))
              %12: f32 = tfl.gather(%0, %10)
              %13: f32 = tfl.add(%8, %12)
              yield %13, %11
            }
          %14: i32 = tfl.sub(i32(8), %4)
          yield %3, %14
        }
    "#]],
    );
}

#[test]
fn loops_of_no_trip_and_of_one_vanish() {
    let input = |trips| {
        counted(
            "%x: f32",
            trips,
            ["%x", "%h"],
            "%y = tfl.tanh(%h); yield %next, %y",
            "yield %h",
        )
    };
    check(
        &[count::count],
        &input("i32(-3)"),
        expect![[r#"
        func @f(%0: f32) {
          yield %0
        }
    "#]],
    );
    check(
        &[count::count],
        &input("i32(1)"),
        expect![[r#"
        func @f(%0: f32) {
          %1: f32 = tfl.tanh(%0)
          yield %1
        }
    "#]],
    );
}

#[test]
fn a_counter_needs_no_checks_as_an_index() {
    let body = "%from_end = tfl.less(%k, i32(0)); %beyond = tfl.floor_div(%k, i32(4)); %maybe = tfl.floor_div(%k, i32(3))
        yield %next, %from_end, %beyond, %maybe";
    let input = counted(
        "",
        "i32(4)",
        ["bool(false), i32(0), i32(0)", "%a, %b, %c"],
        body,
        "yield %a, %b, %c",
    );
    check(
        &[count::count],
        &input,
        expect![[r#"
        func @f() {
          %0: i32, %1: i32 = tfl.while(i32(0), i32(0))
            cond(%2: i32, %3: i32) {
              %4: bool = tfl.less(%3, i32(4))
              yield %4
            }
            body(%5: i32, %6: i32) {
              %7: i32 = tfl.add(%6, i32(1))
              %8: i32 = tfl.floor_div(%6, i32(3))
              yield %8, %7
            }
          yield bool(false), i32(0), %0
        }
    "#]],
    );
}

#[test]
fn values_that_are_always_equal_merge_and_others_do_not() {
    let body = "%p = tfl.tanh(%b); %q = tfl.tanh(%a); %r = tfl.sin(%c); yield %next, %p, %q, %r";
    check(
        &[merge::merge],
        &counted(
            "%x: f32, %n: i32",
            "%n",
            ["%x, %x, %x", "%a, %b, %c"],
            body,
            "yield %a, %b, %c",
        ),
        expect![[r#"
            func @f(%0: f32, %1: i32) {
              %2: i32, %3: f32, %4: f32 = tfl.while(i32(0), %0, %0)
                cond(%5: i32, %6: f32, %7: f32) {
                  %8: bool = tfl.less(%5, %1)
                  yield %8
                }
                body(%9: i32, %10: f32, %11: f32) {
                  %12: i32 = tfl.add(%9, i32(1))
                  %13: f32 = tfl.tanh(%10)
                  %14: f32 = tfl.sin(%11)
                  yield %12, %13, %14
                }
              yield %3, %3, %4
            }
        "#]],
    );
}

#[test]
fn an_op_that_can_fail_is_hoisted_only_from_a_loop_that_is_sure_to_run() {
    let body = "%row = tfl.gather(%x, %n); %e = tfl.exp(%x); %s = tfl.add(%row, %e); %y = tfl.mul(%h, %s); yield %next, %y";
    let input = |trips| counted("%x: f32[3], %n: i32", trips, ["%x", "%h"], body, "yield %h");
    check(
        &[hoist::hoist],
        &input("%n"),
        expect![[r#"
        func @f(%0: f32[3], %1: i32) {
          %2: f32[3] = tfl.exp(%0)
          %3: i32, %4: f32[3] = tfl.while(i32(0), %0)
            cond(%5: i32, %6: f32[3]) {
              %7: bool = tfl.less(%5, %1)
              yield %7
            }
            body(%8: i32, %9: f32[3]) {
              %10: i32 = tfl.add(%8, i32(1))
              %11: f32 = tfl.gather(%0, %1)
              %12: f32[3] = tfl.add(%11, %2)
              %13: f32[3] = tfl.mul(%9, %12)
              yield %10, %13
            }
          yield %4
        }
    "#]],
    );
    check(
        &[hoist::hoist],
        &input("i32(2)"),
        expect![[r#"
        func @f(%0: f32[3], %1: i32) {
          %2: f32 = tfl.gather(%0, %1)
          %3: f32[3] = tfl.exp(%0)
          %4: f32[3] = tfl.add(%2, %3)
          %5: i32, %6: f32[3] = tfl.while(i32(0), %0)
            cond(%7: i32, %8: f32[3]) {
              %9: bool = tfl.less(%7, i32(2))
              yield %9
            }
            body(%10: i32, %11: f32[3]) {
              %12: i32 = tfl.add(%10, i32(1))
              %13: f32[3] = tfl.mul(%11, %4)
              yield %12, %13
            }
          yield %6
        }
    "#]],
    );
}

#[test]
fn the_input_part_of_a_product_is_batched_only_if_every_row_is_visited() {
    let body = "%row = tfl.gather(%x, %k); %both = tfl.concatenation(%row, %h) {axis = 1}
        %y = tfl.fully_connected(%both, f32[1,3](1.0, 2.0, 3.0), f32[1](4.0)); yield %next, %y";
    let input = |trips| {
        counted(
            "%x: f32[5,1,2]",
            trips,
            ["f32[1,1](0.0)", "%h"],
            body,
            "yield %h",
        )
    };
    check(
        &[batch::batch],
        &input("i32(5)"),
        expect![[r#"
        func @f(%0: f32[5,1,2]) {
          %1: f32[5,1,1] = tfl.fully_connected(%0, f32[1,2](1.0, 2.0), f32[1](4.0)) {keep_dims = true}
          %2: i32, %3: f32[1,1] = tfl.while(i32(0), f32[1,1](0.0))
            cond(%4: i32, %5: f32[1,1]) {
              %6: bool = tfl.less(%4, i32(5))
              yield %6
            }
            body(%7: i32, %8: f32[1,1]) {
              %9: i32 = tfl.add(%7, i32(1))
              %10: f32[1,1] = tfl.gather(%1, %7)
              %11: f32[1,1] = tfl.fully_connected(%8, f32[1,1](3.0))
              %12: f32[1,1] = tfl.add(%10, %11)
              yield %9, %12
            }
          yield %3
        }
    "#]],
    );
    check(
        &[batch::batch],
        &input("i32(4)"),
        expect![[r#"
        func @f(%0: f32[5,1,2]) {
          %1: i32, %2: f32[1,1] = tfl.while(i32(0), f32[1,1](0.0))
            cond(%3: i32, %4: f32[1,1]) {
              %5: bool = tfl.less(%3, i32(4))
              yield %5
            }
            body(%6: i32, %7: f32[1,1]) {
              %8: i32 = tfl.add(%6, i32(1))
              %9: f32[1,2] = tfl.gather(%0, %6)
              %10: f32[1,3] = tfl.concatenation(%9, %7) {axis = 1}
              %11: f32[1,1] = tfl.fully_connected(%10, f32[1,3](1.0, 2.0, 3.0), f32[1](4.0))
              yield %8, %11
            }
          yield %2
        }
    "#]],
    );
}

#[test]
fn a_long_tiny_loop_is_unrolled_after_its_odd_iterations() {
    let input = counted(
        "%x: f32",
        "i32(1001)",
        ["%x", "%h"],
        "%y = tfl.sin(%h); yield %next, %y",
        "yield %h",
    );
    check(
        &[unroll::unroll],
        &input,
        expect![[r#"
        func @f(%0: f32) {
          %1: f32 = tfl.sin(%0)
          %2: i32, %3: f32 = tfl.while(i32(1), %1)
            cond(%4: i32, %5: f32) {
              %6: bool = tfl.less(%4, i32(1001))
              yield %6
            }
            body(%7: i32, %8: f32) {
              %9: i32 = tfl.add(%7, i32(1))
              %10: f32 = tfl.sin(%8)
              %11: i32 = tfl.add(%9, i32(1))
              %12: f32 = tfl.sin(%10)
              %13: i32 = tfl.add(%11, i32(1))
              %14: f32 = tfl.sin(%12)
              %15: i32 = tfl.add(%13, i32(1))
              %16: f32 = tfl.sin(%14)
              %17: i32 = tfl.add(%15, i32(1))
              %18: f32 = tfl.sin(%16)
              %19: i32 = tfl.add(%17, i32(1))
              %20: f32 = tfl.sin(%18)
              %21: i32 = tfl.add(%19, i32(1))
              %22: f32 = tfl.sin(%20)
              %23: i32 = tfl.add(%21, i32(1))
              %24: f32 = tfl.sin(%22)
              yield %23, %24
            }
          yield %3
        }
    "#]],
    );
}

/// A scan of `trips` steps whose list has `y` in each, followed by `after` on `%rows`.
fn scan(trips: &str, y: &str, after: &str) -> String {
    let inits = format!("%empty = list.new({trips}) {{dtype = f32}}; %x, %empty");
    let body = format!(
        "%g = tfl.tanh(%h); %y = {y}; %out = list.set(%list, %k, %y); yield %next, %g, %out"
    );
    counted(
        "%x: f32[1,2], %n: i32",
        trips,
        [&inits, "%h, %list"],
        &body,
        &format!("%rows = list.stack(%list); {after}"),
    )
}

#[test]
fn a_list_of_which_only_the_last_element_is_read_goes_away() {
    let after = "%t = tfl.transpose(%rows, i32[3](2, 0, 1)); %last = tfl.gather(%t, i32(6)) {axis = 1}; yield %last";
    let passes: &[Pass] = &[
        collect::collect,
        merge::merge,
        last::keep_last,
        sink::sink_results,
    ];
    check(
        passes,
        &scan("i32(7)", "tfl.neg(%g)", after),
        expect![[r#"
        func @f(%0: f32[1,2], %1: i32) {
          %2: i32, %3: f32[1,2] = tfl.while(i32(0), %0)
            cond(%4: i32, %5: f32[1,2]) {
              %6: bool = tfl.less(%4, i32(7))
              yield %6
            }
            body(%7: i32, %8: f32[1,2]) {
              %9: i32 = tfl.add(%7, i32(1))
              %10: f32[1,2] = tfl.tanh(%8)
              yield %9, %10
            }
          %11: f32[1,2] = tfl.neg(%3)
          %12: f32[2,1] = tfl.reshape(%11, i32[2](2, 1))
          yield %12
        }
    "#]],
    );
}

#[test]
fn a_product_that_only_feeds_a_list_is_done_after_the_loop() {
    let input = scan(
        "%n",
        "tfl.fully_connected(%g, f32[1,2](1.0, 2.0))",
        "yield %rows",
    );
    check(
        &[collect::collect, merge::merge, sink::sink_rows],
        &input,
        expect![[r#"
        func @f(%0: f32[1,2], %1: i32) {
          %2: list<0, f32[1,2]> = list.new(i32(0), i32[2](1, 2)) {dtype = f32}
          %3: i32, %4: f32[1,2], %5: list<?, f32[1,2]> = tfl.while(i32(0), %0, %2)
            cond(%6: i32, %7: f32[1,2], %8: list<?, f32[1,2]>) {
              %9: bool = tfl.less(%6, %1)
              yield %9
            }
            body(%10: i32, %11: f32[1,2], %12: list<?, f32[1,2]>) {
              %13: i32 = tfl.add(%10, i32(1))
              %14: f32[1,2] = tfl.tanh(%11)
              %15: list<?, f32[1,2]> = list.push(%12, %14)
              yield %13, %14, %15
            }
          %16: f32[?0,1,2] = list.stack(%5, %1)
          %17: f32[?0,1,1] = tfl.fully_connected(%16, f32[1,2](1.0, 2.0)) {keep_dims = true}
          yield %17
        }
    "#]],
    );
}

#[test]
fn a_long_list_is_written_in_blocks() {
    let input = scan("i32(10000)", "tfl.neg(%g)", "yield %rows");
    check(
        &[collect::collect, merge::merge, blocks::write_in_blocks],
        &input,
        expect![[r#"
        func @f(%0: f32[1,2], %1: i32) {
          %2: i32, %3: f32[1,2], %4: f32[10240,2], %5: i32[2] = tfl.while(i32(0), %0, f32[10240,2](0.0), i32[2](0))
            cond(%6: i32, %7: f32[1,2], %8: f32[10240,2], %9: i32[2]) {
              %10: bool = tfl.less(%6, i32(10000))
              yield %10
            }
            body(%11: i32, %12: f32[1,2], %13: f32[10240,2], %14: i32[2]) {
              %15: i32 = tfl.add(%11, i32(2560))
              %16: i32 = tfl.minimum(%15, i32(10000))
              %17: i32, %18: f32[1,2], %19: f32[2560,2], %20: i32[2] = tfl.while(%11, %12, f32[2560,2](0.0), i32[2](0))
                cond(%21: i32, %22: f32[1,2], %23: f32[2560,2], %24: i32[2]) {
                  %25: bool = tfl.less(%21, %16)
                  yield %25
                }
                body(%26: i32, %27: f32[1,2], %28: f32[2560,2], %29: i32[2]) {
                  %30: i32 = tfl.add(%26, i32(160))
                  %31: i32 = tfl.minimum(%30, i32(10000))
                  %32: i32, %33: f32[1,2], %34: f32[160,2], %35: i32[2] = tfl.while(%26, %27, f32[160,2](0.0), i32[2](0))
                    cond(%36: i32, %37: f32[1,2], %38: f32[160,2], %39: i32[2]) {
                      %40: bool = tfl.less(%36, %31)
                      yield %40
                    }
                    body(%41: i32, %42: f32[1,2], %43: f32[160,2], %44: i32[2]) {
                      %45: i32 = tfl.add(%41, i32(1))
                      %46: f32[1,2] = tfl.tanh(%42)
                      %47: f32[1,2] = tfl.neg(%46)
                      %48: f32[160,2] = tfl.dynamic_update_slice(%43, %47, %44)
                      %49: i32[2] = tfl.add(%44, i32[2](1, 0))
                      yield %45, %46, %48, %49
                    }
                  %50: f32[2560,2] = tfl.dynamic_update_slice(%28, %34, %29)
                  %51: i32[2] = tfl.add(%29, i32[2](160, 0))
                  yield %32, %33, %50, %51
                }
              %52: f32[10240,2] = tfl.dynamic_update_slice(%13, %19, %14)
              %53: i32[2] = tfl.add(%14, i32[2](2560, 0))
              yield %17, %18, %52, %53
            }
          %54: f32[10000,2] = tfl.slice(%4, i32[2](0), i32[2](10000, 2))
          %55: f32[10000,1,2] = tfl.reshape(%54, i32[3](10000, 1, 2))
          yield %55
        }
    "#]],
    );
}

/// An LSTM of one unit as TensorFlow 1 writes it: one product, the gates in another order, and a forget bias.
fn lstm(first_cell: &str, result: &str) -> String {
    let body = "%row = tfl.gather(%x, %k); %both = tfl.concatenation(%row, %h) {axis = 1}
        %z = tfl.fully_connected(%both, f32[4,2](1.0, 2.0, 3.0, 4.0, 5.0, 6.0, 7.0, 8.0), f32[4](0.1, 0.2, 0.5, 0.4))
        %i, %j, %f, %o = tfl.split(i32(1), %z) {count = 4}
        %biased = tfl.add(%f, f32(1.0)); %forget = tfl.logistic(%biased); %kept = tfl.mul(%c, %forget)
        %input = tfl.logistic(%i); %new = tfl.tanh(%j); %added = tfl.mul(%input, %new); %d = tfl.add(%kept, %added)
        %squashed = tfl.tanh(%d); %output = tfl.logistic(%o); %g = tfl.mul(%squashed, %output)
        yield %next, %g, %d";
    counted(
        "%x: f32[3,1,1]",
        "i32(3)",
        [&format!("f32[1,1](0.0), {first_cell}"), "%h, %c"],
        body,
        &format!("yield {result}"),
    )
}

#[test]
fn an_lstm_is_found_by_its_arithmetic() {
    check(
        &[lstm::fuse_lstm],
        &lstm("f32[1,1](0.0)", "%h"),
        expect![[r#"
        func @f(%0: f32[3,1,1]) {
          %1: f32[3,1,1] = tfl.unidirectional_sequence_lstm(%0, f32[1,1](1.0), f32[1,1](5.0), f32[1,1](3.0), f32[1,1](7.0), f32[1,1](2.0), f32[1,1](6.0), f32[1,1](4.0), f32[1,1](8.0), f32[0](), f32[0](), f32[0](), f32[1](0.1), f32[1](1.5), f32[1](0.2), f32[1](0.4), f32[0](), f32[0](), f32[1,1](0.0), f32[1,1](0.0), f32[0](), f32[0](), f32[0](), f32[0]()) {activation = tanh, time_major = true}
          %2: f32[1,1] = tfl.gather(%1, i32(2))
          yield %2
        }
    "#]],
    );
}

#[test]
fn an_lstm_whose_cell_is_given_or_wanted_stays_a_loop() {
    for input in [lstm("f32[1,1](1.0)", "%h"), lstm("f32[1,1](0.0)", "%c")] {
        let fuse = |module: &mut Module| {
            let func = module.functions.values_mut().next().unwrap();
            *func = rebuild(func, |r, b, op| r.copy(b, op))?;
            lstm::fuse_lstm(func)
        };
        let module = crate::passes::testing::run(fuse, &input).unwrap();
        assert!(has_loops(&module.functions["f"]));
    }
}

#[test]
fn writes_that_start_past_the_first_element_keep_their_check() {
    let inits = "%empty = list.new(i32(3), i32[0]()) {dtype = f32}; %empty";
    let body = "%v = tfl.gather(%x, %k); %m = list.set(%l, %next, %v); yield %next, %m";
    let input = counted(
        "%x: f32[3]",
        "i32(3)",
        [inits, "%l"],
        body,
        "%y = list.stack(%l); yield %y",
    );
    check(
        &[collect::collect],
        &input,
        expect![[r#"
        func @f(%0: f32[3]) {
          %1: list<3, f32> = list.new(i32(3), i32[0]()) {dtype = f32}
          %2: list<0, f32> = list.new(i32(0), i32[0]()) {dtype = f32}
          %3: i32, %4: list<?, f32> = tfl.while(i32(0), %2)
            cond(%5: i32, %6: list<?, f32>) {
              %7: bool = tfl.less(%5, i32(3))
              yield %7
            }
            body(%8: i32, %9: list<?, f32>) {
              %10: i32 = tfl.add(%8, i32(1))
              %11: f32 = tfl.gather(%0, %8)
              %12: list<?, f32> = list.push(%9, %11)
              yield %10, %12
            }
          %13: f32[3] = list.stack(%4, i32(3))
          %14: list<3, f32> = list.set_rows(%1, i32(1), %13)
          %15: f32[3] = list.stack(%14)
          yield %15
        }
    "#]],
    );
}

#[test]
fn a_test_for_the_next_iteration_moves_into_the_condition() {
    let input = "func @f(%n: i32) {
        %first: bool = tfl.less(i32(0), %n)
        %go: bool, %last: i32 = tfl.while(%first, i32(0)) cond(%c: bool, %k: i32) { yield %c } body(%c: bool, %k: i32) {
            %next: i32 = tfl.add(%k, i32(1))
            %again: bool = tfl.less(%next, %n)
            yield %again, %next
        }
        yield %last
    }";
    check(
        &[rotate],
        input,
        expect![[r#"
        func @f(%0: i32) {
          %1: i32 = tfl.while(i32(0))
            cond(%2: i32) {
              %3: bool = tfl.less(%2, %0)
              yield %3
            }
            body(%4: i32) {
              %5: i32 = tfl.add(%4, i32(1))
              yield %5
            }
          yield %1
        }
    "#]],
    );
}

"""Identities, checks, control flow, variables, tables, TensorArrays, stacks and lists."""

import contextlib
from collections.abc import Callable, Iterator
from typing import Any

import numpy as np
import tensorflow as tf

from .table import (
    INF,
    NAN,
    Case,
    each,
    f32,
    fixed,
    floats,
    i32,
    i64,
    ints,
    node,
    op,
    positives,
    program,
    raw,
    strings,
)

v1 = tf.compat.v1
FLOAT = {"element_dtype": tf.float32}
ROWS, POINTS = i32([2, 0, 2]), fixed(i32([[2, 1], [0, 0]]))


def after(effect: Any, build: Callable[[], Any]) -> Any:
    with tf.control_dependencies([effect]):
        return build()


def guarded(name: str, *inputs: Callable[[Any], Any]) -> Case:
    """An op without outputs, which the result waits for."""
    return program(name, lambda x: after(node(name, *(make(x) for make in inputs)), lambda: x * 2), positives(3))


@contextlib.contextmanager
def with_frames() -> Iterator[None]:
    v1.disable_control_flow_v2()
    try:
        yield
    finally:
        v1.enable_control_flow_v2()


def marked(x: Any, is_stateful: bool) -> Any:
    """Returns `x`, through an op that decides which form of control flow TensorFlow builds around it."""
    return after(raw.Assert(condition=True, data=[0]), lambda: tf.identity(x)) if is_stateful else x


def loop(count: Any, x: Any, is_stateful: bool = False) -> Any:
    def step(i: Any, a: Any, b: Any) -> Any:
        return i + 1, marked(b, is_stateful), a + b * 0.5

    return tf.while_loop(lambda i, *_: i < count, step, (0, x, -x))


def branch(flag: Any, x: Any, is_stateful: bool = False) -> Any:
    return tf.cond(flag, lambda: (marked(x, is_stateful) + 1, x * 3), lambda: (x * x, x - 5))


def ways(index: Any, x: Any, is_stateful: bool = False) -> Any:
    return tf.switch_case(index, [lambda: (marked(x, is_stateful) + 1, -x), lambda: (x * x, x), lambda: (x / 4, x + x)])


def call(x: Any, is_stateful: bool = False) -> Any:
    return tf.function(lambda y: (marked(y, is_stateful) + 1, y * y), autograph=False)(x)


def stateful(build: Callable[..., Any]) -> Callable[..., Any]:
    return lambda *operands: build(*operands, is_stateful=True)


def merged(flag: Any, x: Any) -> Any:
    if_false, if_true = node("Switch", x, flag)
    return node("Merge", [if_false * 2, if_true + 1])


def on_variable(name: str, *operands: Any, **attrs: Any) -> Case:
    """The results of an op on a variable that was just assigned, or else the variable afterwards."""

    def build(start: Any, *inputs: Any) -> Any:
        handle = raw.VarHandleOp(dtype=start.dtype, shape=start.shape, shared_name="v")
        result = after(node("AssignVariableOp", handle, start), lambda: node(name, handle, *inputs, **attrs))
        if isinstance(result, tf.Operation):
            return after(result, lambda: node("ReadVariableOp", handle, dtype=start.dtype))
        return result

    return program(f"{name} VarHandleOp", build, fixed(floats(3, 2)), *operands)


def on_reference(name: str) -> Case:
    def build(start: Any, x: Any) -> Any:
        variable = raw.VariableV2(shape=start.shape, dtype=start.dtype)
        return node(name, node("Assign", variable, start), x) * 1

    return program(f"{name} VariableV2", build, fixed(floats(3)), fixed(floats(3))).but(top_level=True)


def lookup(name: str, fill: list[Any], queries: Any, default: Any, **attrs: Any) -> Case:
    def build(queries: Any) -> Any:
        # A table is filled when the model is loaded, and so outside any function.
        with tf.init_scope():
            table = raw.HashTableV2(key_dtype=queries.dtype, value_dtype=tf.constant(default).dtype, shared_name="t")
            tf.group(node(name, table, *map(tf.constant, fill), **attrs), name="initializer")
        return node("LookupTableFindV2", table, queries, default), node("LookupTableSizeV2", table)

    return program(f"{name} HashTableV2 LookupTableFindV2 LookupTableSizeV2", build, queries)


def filled_on_the_way(name: str, queries: Any) -> Any:
    """The lookup waits for the table to be filled."""
    table = node(name, key_dtype=tf.int64, value_dtype=tf.float32)
    filling = node("LookupTableImportV2", table, i64([4, 9]), f32([0.5, 7]))
    return after(filling, lambda: node("LookupTableFindV2", table, queries, -1.0))


def nested_gradient(x: Any, depth: int) -> Any:
    """A loop's trips follow from the step of the one around it, so the inner lists differ in length."""

    def nest(state: Any, trips: Any, level: int) -> Any:
        def step(i: Any, h: Any) -> Any:
            return i + 1, tf.sin(h) * x if level == depth else nest(h, i + level - 1, level + 1) + h * h

        return tf.while_loop(lambda i, _: i < trips, step, (0, state))[1]

    return tf.gradients(nest(x, 3, 1), x)


def array_of_rows(x: Any, at: Any) -> Any:
    handle, flow = node("TensorArrayV3", 3, dtype=tf.float32, dynamic_size=True, clear_after_read=False)
    flow = node("TensorArrayScatterV3", handle, [2, 0, 1], x, flow)
    flow = node("TensorArrayWriteV3", handle, 3, x[0] * 2, flow)
    return (
        node("TensorArrayReadV3", handle, at, flow, dtype=tf.float32),
        node("TensorArrayGatherV3", handle, [3, 1], flow, dtype=tf.float32),
        node("TensorArraySizeV3", handle, flow),
    )


def array_of_parts(x: Any, lengths: Any) -> Any:
    handle, flow = node("TensorArrayV3", 2, dtype=tf.float32, clear_after_read=False)
    flow = node("TensorArraySplitV3", handle, x, lengths, flow)
    return node("TensorArrayConcatV3", handle, flow, dtype=tf.float32), node(
        "TensorArrayReadV3", handle, 1, flow, dtype=tf.float32
    )


def array_gradient(x: Any) -> Any:
    """Writes to one place of a gradient's array add up."""
    handle, flow = node("TensorArrayV3", 2, dtype=tf.float32)
    flow = node("TensorArrayScatterV3", handle, [0, 1], x, flow)
    handle, flow = node("TensorArrayGradV3", handle, flow, source="gradients")
    for row in (x[0], x[1]):
        flow = node("TensorArrayWriteV3", handle, 1, row, flow)
    return node("TensorArrayGatherV3", handle, [0, 1], flow, dtype=tf.float32)


def stack(x: Any) -> Any:
    handle = node("StackV2", -1, elem_type=tf.float32)
    pushed = node("StackPushV2", handle, node("StackPushV2", handle, x) * 2)
    top = after(pushed, lambda: node("StackPopV2", handle, elem_type=tf.float32))
    return top, after(top, lambda: node("StackPopV2", handle, elem_type=tf.float32))


def rows(x: Any) -> Any:
    return node("TensorListFromTensor", x, [-1])


def stacked(items: Any, **attrs: Any) -> Any:
    return node("TensorListStack", items, -1, **FLOAT, **attrs)


def pushed_and_popped(x: Any) -> Any:
    items = node("EmptyTensorList", [-1], -1, **FLOAT)
    for item in (x, x * 2, x + 1):
        items = node("TensorListPushBack", items, item)
    items, last = node("TensorListPopBack", items, [-1], **FLOAT)
    return stacked(items), last, node("TensorListLength", items)


def set_and_got(x: Any, at: Any, grows: bool = False) -> Any:
    items = node("TensorListReserve", [2], 3, **FLOAT)
    items = node("TensorListSetItem", items, at, x, resize_if_index_out_of_bounds=grows)
    return stacked(items), node("TensorListGetItem", items, at, [2], **FLOAT)


def parts(x: Any, lengths: Any) -> Any:
    return node("TensorListSplit", x, [-1, 2], lengths)


CASES = [
    # Identities and checks
    *each("Identity PreventGradient Snapshot StopGradient", floats(2, 3)),
    op("IdentityN", (floats(2), ints(3), strings(["a"]))),
    op("PlaceholderWithDefault", floats(2), shape=[None]),
    program("Placeholder", lambda x, y: (y, x), floats(2), ints(3)),
    program(
        "Const",
        lambda: [tf.constant(x) for x in (f32([1.5, -2]), i64([2**40]), [True, False], f32([[7] * 3] * 2), ["ab", ""])],
    ),
    *each("CheckNumerics CheckNumericsV2", floats(3), message="a check"),
    *[op("CheckNumerics", f32([1, bad]), message="a check").but(fails=True) for bad in (NAN, INF, -INF)],
    op("Print", floats(2), (ints(1),), first_n=0),
    guarded("NoOp"),
    guarded("PrintV2", lambda _: ""),
    guarded("Assert", lambda x: tf.reduce_all(x > 0), lambda x: [x]),
    guarded("Assert", lambda x: tf.reduce_all(x > 9), lambda x: [x]).but(fails=True),
    # Control flow
    *[program("StatelessWhile", loop, i32(count), floats(2)) for count in (0, 3)],
    program("While", stateful(loop), i32(3), floats(2)),
    *[program("StatelessIf", branch, np.array(flag), floats(2)) for flag in (False, True)],
    *[program("If", stateful(branch), np.array(flag), floats(2)) for flag in (False, True)],
    *[program("StatelessCase", ways, i32(index), floats(2)) for index in (-1, 1, 7)],
    program("Case", stateful(ways), i32(0), floats(2)),
    program("PartitionedCall", call, floats(2)),
    program("StatefulPartitionedCall", stateful(call), floats(2)),
    *[program("Switch Merge", merged, np.array(flag), floats(2)).but(top_level=True) for flag in (False, True)],
    program("Enter Exit LoopCond NextIteration", with_frames()(loop), i32(3), floats(2)).but(top_level=True),
    # Variables
    *[on_variable(name, floats(3, 2)) for name in ("AssignVariableOp", "AssignAddVariableOp", "AssignSubVariableOp")],
    on_variable("ReadVariableOp", dtype=tf.float32),
    on_variable("VarIsInitializedOp"),
    on_variable("VariableShape", out_type=tf.int64),
    on_variable("ResourceGather", ROWS, dtype=tf.float32),
    on_variable("ResourceGather", i32([[1], [0], [1]]), dtype=tf.float32, batch_dims=1),
    on_variable("ResourceGatherNd", POINTS, dtype=tf.float32),
    *[on_variable(f"ResourceScatter{kind}", ROWS, floats(3, 2)) for kind in ("Update", "Add", "Sub", "Max", "Min")],
    on_variable("ResourceScatterAdd", i64([1, 1]), floats()),
    *[on_variable(f"ResourceScatter{kind}", ROWS, f32(2)).but(refusal="not supported") for kind in ("Mul", "Div")],
    *[on_variable(f"ResourceScatterNd{kind}", POINTS, floats(2)) for kind in ("Update", "Add", "Sub", "Max", "Min")],
    on_variable("ResourceStridedSliceAssign", [0, 1], [3, 2], [2, 1], floats(2), shrink_axis_mask=2),
    *[on_reference(name) for name in ("Assign", "AssignAdd", "AssignSub")],
    # Tables
    lookup("InitializeTableV2", [strings(["a", "bc"]), i64([5, 7])], strings(["bc", "x", "a"]), i64(-1)),
    lookup("InitializeTableV2", [i64([5, -7]), strings(["a", "bc"])], i64([[-7, 0, 5]]), strings("?")),
    lookup("LookupTableImportV2", [strings(["a", "bc"]), f32([0.5, 7])], strings(["bc", "x"]), f32(-1)),
    lookup("LookupTableImportV2", [i64([9, -2, 2**40]), i64([1, 2, 3])], i64([2**40, 9, 0, -2, -3]), i64(-1)),
    lookup(
        "InitializeTableFromTextFileV2",
        [strings("words.txt")],
        strings(["two", "six", "one"]),
        i64(-1),
        key_index=-2,
        value_index=-1,
    ).but(files={"words.txt": "one\ntwo\n"}),
    lookup(
        "InitializeTableFromTextFileV2",
        [strings("words.txt")],
        strings(["b", "a"]),
        i64(-1),
        key_index=1,
        value_index=0,
        delimiter=",",
    ).but(files={"words.txt": "4,a\n9,b\n"}),
    # TensorArrays and stacks
    program(
        "TensorArrayV3 TensorArrayScatterV3 TensorArrayWriteV3 TensorArrayReadV3 TensorArrayGatherV3 TensorArraySizeV3",
        array_of_rows,
        floats(3, 2),
        i32(2),
    ),
    program("TensorArraySplitV3 TensorArrayConcatV3", array_of_parts, floats(5, 2), fixed(i64([2, 3]))),
    program("TensorArrayGradV3", array_gradient, floats(2, 3)),
    program("StackV2 StackPushV2 StackPopV2", stack, floats(2)),
    # Lists
    program("EmptyTensorList TensorListPushBack TensorListPopBack TensorListLength", pushed_and_popped, floats(2)),
    program("TensorListReserve TensorListSetItem TensorListGetItem", set_and_got, floats(2), i32(1)),
    program("TensorListSetItem", lambda x, at: set_and_got(x, at, grows=True), floats(2), i32(4)),
    program("TensorListSetItem", set_and_got, floats(2), i32(3)).but(fails=True),
    program("TensorListFromTensor TensorListStack", lambda x: stacked(rows(x), num_elements=3), floats(3, 2)),
    program("TensorListStack", lambda x: stacked(rows(x), num_elements=2), fixed(floats(3, 2))).but(fails=True),
    program("TensorListGather", lambda x, at: node("TensorListGather", rows(x), at, [-1], **FLOAT), floats(3, 2), ROWS),
    program(
        "TensorListElementShape",
        lambda x: node("TensorListElementShape", node("TensorListFromTensor", x, [2]), shape_type=tf.int64),
        floats(3, 2),
    ),
    *[
        program("TensorListResize", lambda x, n: stacked(node("TensorListResize", rows(x), n)), floats(3, 2), i32(n))
        for n in (2, 5)
    ],
    program(
        "TensorListScatter", lambda x, at: stacked(node("TensorListScatter", x, at, [2])), floats(2, 2), i32([3, 1])
    ),
    program("TensorListScatterV2", lambda x: stacked(node("TensorListScatterV2", x, [0, 1], [2], 4)), floats(2, 2)),
    program(
        "TensorListScatterIntoExistingList",
        lambda x, y, at: stacked(node("TensorListScatterIntoExistingList", rows(x), y, at)),
        floats(3, 2),
        floats(2, 2),
        i32([3, 0]),
    ),
    program(
        "TensorListSplit TensorListConcat",
        lambda x, n: node("TensorListConcat", parts(x, n), **FLOAT),
        floats(5, 2),
        i64([2, 0, 3]),
    ),
    program(
        "TensorListConcatV2",
        lambda x, n: node("TensorListConcatV2", parts(x, n), [-1, 2], i64([]), **FLOAT),
        floats(5, 2),
        i64([4, 1]),
    ),
    program(
        "ZerosLike AddN",
        lambda x: stacked(node("AddN", [rows(x), node("ZerosLike", rows(x)), rows(x * x)])),
        floats(3, 2),
    ),
]
CASES += [
    *[
        program(name, lambda x, name=name: filled_on_the_way(name, x), i64([9, 1])).but(top_level=True)
        for name in ("HashTableV2", "AnonymousHashTable")
    ],
    *[
        program("EmptyTensorList", lambda x, depth=depth: nested_gradient(x, depth), floats(2, low=-0.7, high=0.7))
        for depth in (2, 3)
    ],
]

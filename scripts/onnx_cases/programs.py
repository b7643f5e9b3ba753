"""Control flow, sequences, functions, and the shape arithmetic of exporters."""

from collections.abc import Iterator

import numpy as np
import onnx

from .table import Case, Const, floats, integers, op, program, weights

END = np.iinfo(np.int64).max


def cases() -> Iterator[Case]:
    for family in (loops, scans, branches, sequences, functions, sizes):
        yield from family()


def loops() -> Iterator[Case]:
    rows = """
        n = Shape<end=1>(x) trips = Squeeze(n)
        y0, y1 = Loop(trips, go, h) <body = b (int64 i, bool c, float[] s) => (bool c2, float[] next, float[] row) {
            c2 = Identity(c) r = Gather(x, i) p = MatMul(r, w) a = Add(p, s) next = Tanh(a) row = Identity(next)
        }>"""
    yield program("Loop", rows, x=floats(5, 3), w=weights(3, 2), h=floats(2), go=True)

    until = """
        y0, y1 = Loop(trips, go, x) <body = b (int64 i, bool c, float[] s) => (bool c2, float[] next, row) {
            next = Add(s, s) total = ReduceSum<keepdims=0>(next) c2 = Less(total, limit) row = Mul(i, i)
        }>"""
    x = floats(3, low=0.5)
    yield program("Loop", until, x=x, limit=99.0, trips=END, go=True)
    yield program("Loop", until, x=x, limit=99.0, trips=np.int64(2), go=np.True_)
    yield program("Loop", until.replace("trips", '""'), x=x, limit=99.0, go=True)

    # As tf2onnx writes it: the body tests its own counter for the next iteration, in floats.
    rotated = """
        n = Shape<end=1>(x) m = Squeeze(n) size = Cast<to=1>(m) go = Less(zero, size)
        last, y0 = Loop("", go, first) <body = b (int64 i, bool c, int32 k) => (bool c2, int32 k2, float[] row) {
            k2 = Add(k, one) f = Cast<to=1>(k2) c2 = Less(f, size) r = Gather(x, k) row = MatMul(r, w)
        }>"""
    yield program(
        "Loop", rotated, x=floats(4, 2, 3), w=weights(3, 2), zero=0.0, first=Const(np.int32(0)), one=Const(np.int32(1))
    )

    growing = """
        y = Loop(trips, "", x) <body = b (int64[1] i, bool[1] c, int64[] s) => (bool[1] c2, int64[] next) {
            c2 = Identity(c) next = Concat<axis=0>(s, i)
        }>"""
    yield program("Loop", growing, x=integers(2), trips=np.array([3]))


def scans() -> Iterator[Case]:
    body = "body = b (float[] s, float[] p, float[] q) => (float[] next, float[] row) { m = Mul(p, q) next = Add(s, m) row = Neg(next) }"
    forms = (
        "",
        ", scan_input_axes=[0, -1], scan_input_directions=[1, 0], scan_output_axes=[1], scan_output_directions=[1]",
    )
    for attributes in forms:
        yield program(
            "Scan",
            f"y0, y1 = Scan<num_scan_inputs=2, {body}{attributes}>(h, a, b)",
            h=floats(3),
            a=floats(3, 3),
            b=floats(3, 3),
        )
    yield program(
        "Scan", f"y0, y1 = Scan<num_scan_inputs=2, {body}>(h, a, b)", h=floats(3), a=floats(2, 3), b=floats(3, 3)
    ).but(fails=True)
    batched = f'y0, y1 = Scan<num_scan_inputs=2, directions=[0, 1], {body}>("", h, a, b)'
    yield program("Scan", batched, opset=8, h=floats(2, 3), a=floats(2, 4, 3), b=floats(2, 4, 3))


def branches() -> Iterator[Case]:
    sides = "y = If(c) <then_branch = t () => (float[] a) { a = Relu(x) }, else_branch = e () => (float[] b) { b = Concat<axis=0>(x, x) }>"
    for truth in (True, False):
        yield program("If", sides, c=np.array([truth]), x=floats(2, 3))

    # As PyTorch writes x.squeeze(1).
    squeeze = """
        n = Shape<start=1, end=2>(x) c = Equal(n, one)
        s = If(c) <then_branch = t () => (a) { a = Squeeze(x, one) }, else_branch = e () => (b) { b = Identity(x) }>"""
    yield program("If", squeeze + " y = Gemm(s, w)", x=floats(2, 1, 3), w=weights(3, 2), one=[1])
    yield program("Gemm", squeeze + " y = Gemm(s, w)", x=floats(2, 2, 3), w=weights(3, 2), one=[1]).but(fails=True)
    for size in (1, 2):
        yield program("If", squeeze + " p = Softmax<axis=1>(s) y = Flatten(p)", x=floats(2, size, 3), one=[1])


def sequences() -> Iterator[Case]:
    edits = """
        s = SequenceConstruct(a, b) t = SequenceInsert(s, c, at) u = SequenceErase(t, gone)
        y0 = ConcatFromSequence<axis=1>(t) y1 = SequenceAt(u, at) y2 = SequenceLength(u)"""
    parts = {"a": floats(2, 1), "b": floats(2, 3), "c": floats(2, 2)}
    yield program("SequenceInsert", edits, at=1, gone=-3, **parts)
    yield program("SequenceInsert", edits, at=np.int64(-1), gone=np.int64(0), **parts)

    appended = """
        empty = SequenceEmpty()
        all = Loop(trips, "", empty) <body = b (int64 i, bool c, seq(float[]) s) => (bool c2, seq(float[]) next) {
            c2 = Identity(c) f = Cast<to=1>(i) r = Mul(x, f) next = SequenceInsert(s, r)
        }>
        y0 = ConcatFromSequence<axis=1, new_axis=1>(all) y1 = ConcatFromSequence<axis=-1>(all)"""
    yield program("SequenceEmpty", appended, x=floats(2, 3), trips=np.int64(3))

    last = " y0 = SequenceAt(s, last) y1 = ConcatFromSequence<axis=-1>(s)"
    yield program("SplitToSequence", "s = SplitToSequence<axis=1, keepdims=0>(x)" + last, x=floats(2, 5), last=-1)
    # As PyTorch writes unbind.
    yield program(
        "SplitToSequence", "s = SplitToSequence<axis=1, keepdims=0>(x, n)" + last, x=floats(2, 5), n=1, last=-1
    )
    for lengths in (2, [1, 4]):
        yield program("SplitToSequence", "s = SplitToSequence<axis=1>(x, n)" + last, x=floats(2, 5), n=lengths, last=-1)
    yield program("Optional", "o = Optional(x) y0 = OptionalHasElement(o) y1 = OptionalGetElement(o)", x=floats(2))


def functions() -> Iterator[Case]:
    header = '<domain: "own", opset_import: ["": 23, "own": 1]>'
    leak = onnx.parser.parse_function(
        header
        + "Leak <slope: float = 0.5> (x, top) => (y) { l = LeakyRelu<alpha: float = @slope>(x) y = Clip(l, , top) }"
    )
    twice = onnx.parser.parse_function(
        header + "Twice <first> (x) => (y) { l = own.Leak<slope: float = @first>(x) y = own.Leak(l) }"
    )
    text = "y0 = own.Twice<first=0.1>(x) y1 = own.Leak(x, top)"
    yield program("function", text, x=floats(2, 4), top=0.5).but(functions=[leak, twice])
    yield op("other.Unknown", floats(2)).but(refusal="not supported", expected=[0])
    yield op("Relu", floats(2), opset=99).but(refusal="opset 99", expected=[0])
    yield op("Relu", floats(2), slope=2).but(refusal="attribute slope", expected=[0])


def sizes() -> Iterator[Case]:
    # As PyTorch writes x.expand(-1, 2, -1).reshape(b * 2, t // 2, -1).
    heads = """
        s = Shape(x) b = Gather(s, first) t = Gather(s, third) wanted = Concat<axis=0>(minus, two, t)
        same = Equal(wanted, minus) target = Where(same, one, wanted) e = Expand(x, target)
        rows = Mul(b, two) half = Div(t, two) shape = Concat<axis=0>(rows, half, minus) y = Reshape(e, shape)"""
    yield program("sizes", heads, x=floats(3, 1, 6), first=[0], third=[2], minus=[-1], one=[1], two=[2])

    # Products of sizes need all 64 bits, unless they become sizes again.
    large = "s = Shape(x) p = Mul(s, big) y0 = Div(p, seven) y1 = Slice(x, zero, p)"
    yield program("sizes", large, x=floats(4096), big=[2**20], seven=[7], zero=[0])

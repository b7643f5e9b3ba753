"""Random ops. Stateless ones give TensorFlow's numbers, and those with a state are judged by their statistics."""

from collections.abc import Callable
from typing import Any

import numpy as np
import tensorflow as tf

from .table import INF, NAN, Case, const, each, f32, fixed, floats, i32, i64, node, op, program, raw

DRAWS = 20_000
SEEDS = {"seed": 3, "seed2": 5}
SEED = fixed(i32([1, -2]))
KEY, COUNTER = const(np.array([0x0123456789ABCDEF], np.uint64)), const(np.array([2**32 - 1, 7], np.uint64))


def shares(*events: Any) -> Any:
    """How often each event occurs."""
    return tf.stack([tf.reduce_mean(tf.cast(event, tf.float32), -1) for event in events])


def never(event: Any) -> Any:
    return ~tf.reduce_any(event)


def statistics(name: str, build: Callable[..., Any], *operands: Any) -> Case:
    """The tolerance is some five deviations of a share. Booleans must be equal."""
    return program(name, build, *operands).but(tolerance=0.02)


def real(name: str, dtype: Any, low: float, high: float) -> Case:
    def build(shape: Any) -> Any:
        x = tf.cast(node(name, shape, dtype=dtype, **SEEDS), tf.float32)
        return shares(*(x < bound for bound in (-1.5, -0.5, 0.1, 0.5, 0.9, 1.5))), never((x < low) | (x >= high))

    return statistics(name, build, fixed(i32([DRAWS])))


def integers(low: Any, high: Any) -> Any:
    x = node("RandomUniformInt", [DRAWS], low, high, **SEEDS)
    quarter = high // 4 - low // 4
    places = x < low + quarter, x >= high - quarter, tf.equal(x, low), tf.equal(x, high - 1)
    bits = [x // 2**bit % 2 > 0 for bit in (0, 1, 9, 17, 25)]
    return shares(*places, *bits), never((x < low) | (x >= high))


def classes(logits: Any, dtype: Any) -> Any:
    x = node("Multinomial", logits, DRAWS, output_dtype=dtype, **SEEDS)
    return shares(*(tf.equal(x, index) for index in range(3))), x[:, :1] * 0


def shuffled(count: Any) -> Any:
    numbers = tf.range(count)
    x = node("RandomShuffle", tf.stack([numbers, -numbers], 1), **SEEDS)
    first = x[:, 0]
    is_permutation = never(tf.not_equal(tf.sort(first), numbers) | tf.not_equal(x[:, 1], -first))
    return shares(first < numbers, first < numbers // 2), is_permutation


def from_seed(seed: Any) -> Any:
    key, counter = node("StatelessRandomGetKeyCounter", seed)
    return node("StatelessRandomUniformV2", [5], key, counter, node("StatelessRandomGetAlg"))


def skipped(name: str, state: Any) -> Any:
    """The counter carries into its second half."""
    handle = raw.VarHandleOp(dtype=tf.int64, shape=[3], shared_name="state")
    algorithm, count = (tf.int32, tf.uint64) if name == "RngReadAndSkip" else (tf.int64, tf.int64)
    with tf.control_dependencies([node("AssignVariableOp", handle, state)]):
        skip = node(name, handle, tf.constant(1, algorithm), tf.constant(3, count))
    with tf.control_dependencies([skip]):
        return [node("ReadVariableOp", handle, dtype=tf.int64), *([skip] if tf.is_tensor(skip) else [])]


CASES = [
    *[real("RandomUniform", dtype, 0, 1) for dtype in (tf.float32, tf.float16, tf.bfloat16)],
    real("RandomStandardNormal", tf.float32, -7, 7),
    real("TruncatedNormal", tf.float32, -2, 2),
    *[
        statistics("RandomUniformInt", integers, i32(low), i32(high))
        for low, high in ((-3, 4), (0, 2**31 - 1), (-(2**31), 2**31 - 1))
    ],
    *[
        statistics("RandomUniformInt", integers, i64(low), i64(high))
        for low, high in ((5, 2**50), (-(2**63), 2**63 - 1))
    ],
    op("RandomUniformInt", [3], i32(5), i32(2), **SEEDS).but(fails=True),
    statistics("Multinomial", lambda x: classes(x, tf.int64), f32([[0, 1, 2], [3, -50, 3]])),
    statistics("Multinomial", lambda x: classes(x, tf.int32), f32([[1, 0, -1]])),
    statistics("RandomShuffle", shuffled, i32(DRAWS)),
    # Stateless
    *each("StatelessRandomGetKeyCounter StatelessRandomGetKeyCounterAlg", SEED),
    op("StatelessRandomGetKeyCounter", fixed(i64([2**40 + 3, -(2**50)]))),
    program("StatelessRandomGetAlg", from_seed, SEED),
    *each("StatelessRandomUniform StatelessRandomNormal", [3, 3], SEED),
    op("StatelessRandomUniform", fixed(i64([2, 3])), const(i64([2**40, 1]))),
    *[op("StatelessRandomUniform", [5], SEED, dtype=dtype) for dtype in (tf.float16, tf.float64)],
    program(
        "StatelessRandomUniform",
        lambda seed: tf.cast(node("StatelessRandomUniform", [5], seed, dtype=tf.bfloat16), tf.float32),
        SEED,
    ),
    op("StatelessRandomNormal", [5], SEED, dtype=tf.float16),
    op("StatelessRandomNormal", [5], SEED, dtype=tf.float64).but(refusal="f64"),
    op("StatelessTruncatedNormal", [7, 19], SEED),
    op("StatelessTruncatedNormalV2", fixed(i32([6])), KEY, COUNTER, 1),
    *[
        op("StatelessRandomUniformInt", [21], SEED, i64(low), i64(high))
        for low, high in ((-3, 4), (0, 2**63 - 1), (-(2**62), 2**62 + 5), (7, 2**62 + 2**61))
    ],
    *[op("StatelessRandomUniformFullInt", [5], SEED, dtype=dtype) for dtype in (tf.int32, tf.uint32, tf.int64)],
    op("StatelessRandomUniformFullIntV2", [3], KEY, COUNTER, 1),
    op("StatelessMultinomial", f32([[0, 1, -INF, 2], [3, NAN, 3, -50], [-INF] * 4]), i32(9), SEED),
    op("StatelessMultinomial", floats(1, 300), 20, SEED, output_dtype=tf.int32),
    *[op("StatelessShuffle", floats(*shape), KEY, COUNTER, 1) for shape in ([9, 2], [1], [0])],
    *[
        program(name, lambda state, name=name: skipped(name, state), fixed(i64([-300, 5, 9])))
        for name in ("RngReadAndSkip", "RngSkip")
    ],
    op("StatelessRandomUniformInt", [7], SEED, i32(-(2**31)), i32(2**31 - 1)),
    op("StatelessRandomUniformInt", [7], SEED, i32(4), i32(1)).but(fails=True),
    *each("StatelessRandomUniformV2 StatelessRandomNormalV2", fixed(i32([9])), KEY, COUNTER, 1),
    op("StatelessRandomUniformIntV2", [9], KEY, COUNTER, 3, i32(-5), i32(100)),
]

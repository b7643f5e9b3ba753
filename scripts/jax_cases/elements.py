"""Elementwise ops, casts, bits and random numbers."""

from collections.abc import Iterator
from typing import Any

import jax
import jax.numpy as jnp
import numpy as np
from jax import lax, nn, random
from jax.extend.core import Primitive
from jax.extend.mlir.dialects import stablehlo
from jax.interpreters import mlir

from .table import Case, case, f32, floats, i32, ints, u32


def arithmetic() -> Iterator[Case]:
    x, y, positive, small = floats(3, 4), floats(4), floats(3, 4, low=0.1), floats(5, low=-0.9, high=0.9)
    yield case("add", lambda x, y: (x + y, x - y, x * y, x / y, -x, x % y, lax.rem(y, y + 1)), x, y).open("b, n", "n")
    yield case("maximum", lambda x, y: (jnp.maximum(x, y), jnp.minimum(x, y), lax.clamp(-0.5, x, 1.0)), x, y)
    yield case("power", lambda x: (x**1.5, x**3, x**-2, lax.sqrt(x), lax.rsqrt(x), lax.log(x)), positive)
    yield case("sine", lambda x: [f(x) for f in (lax.sin, lax.cos, lax.tan, lax.tanh, lax.atan, lax.cbrt)], x)
    yield case("exponential", lambda x: [f(x) for f in (lax.exp, lax.expm1, lax.log1p, lax.abs, lax.sign)], small)

    # JAX spells this op out, so it takes a primitive of our own to get it.
    logistic = Primitive("logistic")
    logistic.def_abstract_eval(lambda x: x)
    mlir.register_lowering(logistic, lambda _, x: [stablehlo.logistic(x)])
    yield case("logistic", logistic.bind, x)

    halves = f32([-2.5, -1.5, -0.5, 0.49999997, 0.5, 1.5, 2.3, 8388609])
    yield case("floor", lambda x: [f(x) for f in (lax.floor, lax.ceil, lax.round, jnp.round)], halves)
    yield case("is_finite", lambda x: (jnp.isfinite(x), jnp.isnan(x)), f32([1, np.inf, -np.inf, np.nan]))
    yield case("sign", lax.sign, f32([-2, 0, np.inf, np.nan]))
    yield case("compare", lambda x, y: (x < y, x <= y, x > y, x >= y, x == y, x != y), ints(0, 3, 9), ints(0, 3, 9))
    yield case("select", lambda x, y: (jnp.where(x > 0, x, y), jnp.where(y[0] > 0, 1.0, x)), x, y).open("b, _", "_")

    dividends, divisors = i32([7, -7, 7, -7, 5, -(2**31), 0]), i32([2, 2, -2, -2, 0, -1, 3])
    yield case("divide", lambda x, y: (lax.div(x, y), lax.rem(x, y), x // 3, x % 3, x**2), dividends, divisors)
    unsigned = [x.astype(np.uint32) for x in (dividends, divisors)]
    yield case("divide", lambda x, y: (lax.div(x, y), lax.rem(x, y), x < y, jnp.maximum(x, y), -x), *unsigned)

    def complex_numbers(x: Any, y: Any) -> Any:
        z = lax.complex(x, y)
        return z * z + 1, abs(z), jnp.exp(z).real, (1 / z).imag, jnp.conj(z), jnp.sin(z), jnp.cos(z), jnp.tanh(z)

    yield case("complex", complex_numbers, x, floats(3, 4))

    powers = case("power", lambda x: ((x * (1 + 1j)) ** jnp.arange(4.0), lax.rsqrt(x + 1j)), f32([[0], [0.5], [-2]]))
    yield powers.but(tolerance=1e-4)

    inverses = (lax.erf, lax.erf_inv, lax.asin, lax.acos, lax.sinh, lax.cosh, lax.asinh, lax.atanh)
    yield case("chlo.erf", lambda x: [lax.acosh(x + 2), *(f(x) for f in inverses)], small).open("n")
    yield case("chlo.erfc", lambda x: lax.erfc(3 * x), x).open("b, _")
    yield case("lgamma", lambda x: (lax.lgamma(x), lax.digamma(x)), positive).but(tolerance=1e-4)

    activations = (nn.relu, nn.relu6, nn.sigmoid, nn.silu, nn.gelu, nn.elu, nn.selu, nn.leaky_relu, nn.hard_swish)
    others = (nn.softplus, nn.softmax, nn.log_softmax, nn.celu, nn.log_sigmoid, lambda x: nn.gelu(x, False))
    yield case("activations", lambda x: [f(3 * x) for f in activations + others], x).open("b, n")


def casts() -> Iterator[Case]:
    extremes = f32([-3e9, -200.5, -1.9, 0.7, 130.2, 300, 3e9, 5e9, np.nan, np.inf])
    yield case("convert", lambda x: [x.astype(to) for to in ("int32", "uint8", "int8", "uint32", "bool")], extremes)
    yield case("convert", lambda x: [x.astype(to) for to in ("float32", "uint32", "int8", "bool")], i32([-300, 0, 5]))
    yield case("convert", lambda x: (x.astype("bfloat16") * 2).astype("float32"), floats(5))
    yield case("bitcast_convert", lambda x: [lax.bitcast_convert_type(x, to) for to in ("int32", "uint8")], floats(3))

    shorter = ((8, 7), (5, 10), (8, 23))
    tiny = f32([1.2345678, -777.77, 1e-6, 1e6])
    yield case("reduce_precision", lambda x: [lax.reduce_precision(x, *bits) for bits in shorter], tiny)
    yield case("reduce_precision", lambda x: lax.reduce_precision(x, 4, 3), tiny).but(refusal="only the precisions")
    yield case("convert", lambda x: x.astype(jnp.float8_e4m3fn).astype("float32"), tiny).but(refusal="8 bits")


def bits() -> Iterator[Case]:
    flags = [ints(0, 2, 8).astype(bool) for _ in range(2)]
    yield case("and", lambda x, y: (x & y, x | y, x ^ y, ~x, x + y, x * y, x < y, jnp.maximum(x, y)), *flags)

    for dtype in (np.int8, np.uint8, np.int32, np.uint32, np.int64, np.uint64):
        limits = np.iinfo(dtype)
        x, y = (ints(limits.min, limits.max, 8, dtype=dtype) for _ in range(2))
        counts = np.array([0, 1, 5, limits.bits - 1, limits.bits, limits.bits + 1, -1, 3]).astype(dtype)
        shifts = (lax.shift_left, lax.shift_right_logical, lax.shift_right_arithmetic)
        yield case("shift_left", lambda x, count, shifts=shifts: [shift(x, count) for shift in shifts], x, counts)
        yield case("or", lambda x, y: (x & y, x | y, x ^ y, ~x, x & 15, x + y, x * y, x < y), x, y)
        if limits.bits < 64:
            yield case("popcnt", lambda x: (lax.population_count(x), lax.clz(x), lax.clz(x // 9)), x)


def sampling() -> Iterator[Case]:
    def draw(seed: Any, x: Any) -> Any:
        keys = random.split(random.key(seed))
        return random.normal(keys[0], x.shape), random.bernoulli(random.fold_in(keys[1], 3), 0.3, x.shape)

    yield case("threefry", draw, i32(7), floats(3, 2)).open("", "b, _")
    yield case("threefry", lambda key: random.randint(key, (9,), -5, 1000), u32([1, 2**32 - 1]))
    yield case("threefry", lambda key, x: random.categorical(key, x), u32([3, 4]), floats(6, 5))
    yield case("threefry", lambda key, x: random.permutation(key, x), u32([3, 4]), floats(7))

    def generate(key: Any, x: Any) -> Any:
        return lax.rng_bit_generator(key, x.shape), lax.rng_bit_generator(key, (5,), np.uint8)[1]

    yield case("rng_bit_generator", generate, u32([1, 2, 2**32 - 1, 4]), floats(3, 3)).open("_", "b, _")
    yield case("rng_bit_generator", lambda seed: random.uniform(jax.random.key(seed, impl="rbg"), (7,)), i32(5))


def cases() -> Iterator[Case]:
    for group in (arithmetic, casts, bits, sampling):
        yield from group()

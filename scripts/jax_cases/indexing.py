"""Shapes, slices, gathers, scatters, reductions and sorting."""

from collections.abc import Iterator
from typing import Any

import jax
import jax.numpy as jnp
import numpy as np
from jax import lax

from .table import Case, case, f32, floats, i32, ints, u32


def shapes() -> Iterator[Case]:
    x = floats(4, 3, 6)
    yield case("reshape", lambda x: (x.reshape(-1, 2), x.reshape(x.shape[0], -1), x.T, x[:, None]), x).open("b, t, _")
    yield case("concatenate", lambda x: (jnp.concatenate([x, x], 1), jnp.flip(x, (0, 2))), x).open("b, t, _")
    yield case("iota", lambda x: [lax.broadcasted_iota("float32", x.shape, axis) for axis in range(3)], x).open(
        "b, t, _"
    )

    def stretch(x: Any) -> Any:
        wide = lax.broadcast_in_dim(x, (2, x.shape[0], 5, x.shape[1]), (1, 3))
        return wide, jnp.sin(wide) + 1, jnp.tile(x, (2, 2)), jnp.repeat(x, 2, 1), x[:, :, None] * x[:, None]

    yield case("broadcast_in_dim", stretch, floats(3, 2)).open("b, n")
    yield case("constant", lambda x: [x & (np.arange(11) % 3 > 0), x | np.ones(11, bool)], True)
    yield case("constant", lambda x: (x ^ np.array([True, False, False]), x ^ np.array([True, True])), False)


def slices() -> Iterator[Case]:
    x = floats(5, 6)
    cut = case("slice", lambda x: (x[1:, 2:5], x[-1], x[:, -2], x[::2, 1::3], x[-2:], x[::-1]), x)
    yield cut.open("b, _").but(constraints=("b >= 3",))
    for start in (-1, 1, 9):
        take = case("dynamic_slice", lambda x, i: (lax.dynamic_slice(x, (i, i), (2, 3)), x[i]), x, i32(start))
        yield take.open("b, n", "").but(constraints=("b >= 2", "n >= 3"))
        yield case("dynamic_update_slice", lambda x, i: lax.dynamic_update_slice(x, -x[:2, :3], (i, 1)), x, i32(start))

    for config in ([(1, 2, 0), (0, 1, 0)], [(-1, 2, 1), (2, -3, 2)], [(0, 0, 0), (-2, -1, 0)]):
        padded = case("pad", lambda x, config=config: (lax.pad(x, 0.0, config), lax.pad(x, x[0, 0], config)), x)
        yield padded.open("b, _")
    yield case("dynamic_pad", lambda x: lax.pad(x, 1.0, [(x.shape[0], 2 - x.shape[0], 0), (0, 0, 0)]), x).open("b, _")
    yield case("pad", lambda x: [jnp.pad(x, 2, mode) for mode in ("reflect", "edge", "wrap")], x)


def gathers() -> Iterator[Case]:
    x, ids = floats(4, 5, 3), ints(-6, 7, 2, 3)
    yield case("gather", lambda x, i: (x[i], x[:, i], jnp.take(x, i, 2), x[i, i], x[i, :, i], x[1:3, i]), x, ids)
    yield case("gather", lambda x, i: (x[i], x[:, i], x[i, :, i]), x, ids).open("b, t, _", "n, _")
    yield case("gather", lambda x, i: jnp.take_along_axis(x, i, 1), x, ints(0, 5, 4, 2, 3)).open("b, t, _", "b, n, _")
    yield case("gather", lambda x, i: x[i], ints(0, 9, 4), u32([1, 2**32 - 1]))

    def crop(x: Any, corner: Any) -> Any:
        return lax.dynamic_slice(x, (corner[0], corner[1]), (2, 2))

    yield case("gather", jax.vmap(crop), x, ints(-1, 5, 4, 2)).open("b, _, _", "b, _")
    yield case("gather", jax.vmap(crop, (None, 0), 1), x[0], ints(-1, 5, 4, 2))
    yield case("gather", lambda x: (jax.image.resize(x, (8, 7, 3), "nearest"), jnp.diagonal(x)), x)

    def resize(x: Any) -> Any:
        shapes = [(x.shape[0], *sizes) for sizes in ((6, 12, 2), (7, 4, 2), (2, 9, 4))]
        return [jax.image.resize(x, shape, method) for shape in shapes for method in ("nearest", "linear")]

    yield case("resize", resize, floats(2, 3, 4, 2)).open("b, ...")


def scatters() -> Iterator[Case]:
    x, ids, rows = floats(5, 3), i32([1, 7, -1, 3, 1, -9]), floats(6, 3)
    for name in ("set", "add", "multiply", "min", "max"):
        update = case("scatter", lambda x, i, y, name=name: getattr(x.at[i], name)(y), x, ids, rows)
        yield update.open("b, _", "n", "n, _")
    for index in (2, 8):
        yield case("scatter", lambda x, i: (x.at[i].set(1), x.at[:, i].add(2), x.at[i, 1].mul(3)), x, i32(index))

    yield case("scatter", lambda x, i: (x.at[i, i % 3].add(1), x.at[1:3, i].max(0), x.at[::2].set(0)), x, ids)
    yield case("scatter", lambda x, i: (jnp.bincount(i, length=4), jax.ops.segment_sum(x, i, 4)), rows, ids)

    def paste(x: Any, start: Any, patch: Any) -> Any:
        return lax.dynamic_update_slice(x, patch, (start, 1))

    yield case("scatter", jax.vmap(paste), floats(3, 5, 4), i32([0, 2, 9]), floats(3, 2, 2)).open("b, ...")

    numbers = lax.ScatterDimensionNumbers((1,), (), (0,))
    yield case("scatter", lambda x, i, y: lax.scatter_add(x, i, y, numbers), floats(6), i32([[0], [2], [4]]), rows[:3])


def reductions() -> Iterator[Case]:
    x = floats(3, 4, 5)
    statistics = (jnp.sum, jnp.prod, jnp.max, jnp.min, jnp.mean, jnp.var, jax.nn.logsumexp)
    yield case("reduce", lambda x: [f(x, axis) for f in statistics for axis in (1, (0, 2))], x).open("b, t, _")
    yield case("reduce", lambda x: ((x > 1).any(1), (x > -1).all(0), x.max(2, initial=1.5), x[:0].sum(0)), x)
    yield case("reduce", lambda x: (x.argmax(1), x.argmin(), (x > 0).argmax(0)), x).open("b, t, _")
    yield case("reduce", lambda x: (x.argmax(1), x.argmin(0), x.sum(), x.max(0)), ints(-2, 2, 4, 6))
    unordered = f32([[1, np.inf, -np.inf, np.nan, np.nan], [np.nan, 2, 0, 2, 0], [3, -np.inf, np.inf, 0, np.inf]])
    yield case("reduce", lambda x: (x.argmax(1), x.argmin(1)), unordered)
    yield case("reduce", lambda x: (x.astype("float16").argmax(1), x.astype("bfloat16").argmin(1)), unordered)
    yield case(
        "reduce", lambda x: (lax.reduce(x, 0, lax.bitwise_or, (1,)), x.astype("uint32").sum(0)), ints(0, 99, 3, 4)
    )

    def both(x: Any) -> Any:
        return lax.reduce((x, x), (0.0, -9.0), lambda a, b: (a[0] + b[0], jnp.maximum(a[1], b[1])), (0, 2))

    yield case("reduce", both, x)

    totals = (lax.cumsum, lax.cumprod, lax.cummax, lax.cummin, lax.cumlogsumexp)
    yield case("reduce_window", lambda x: [f(x, 1, back) for f in totals for back in (False, True)], x).open("b, t, _")


def sorting() -> Iterator[Case]:
    special = f32([[1, np.nan, -0.0, 0, -np.inf, 1, -3, np.inf]] * 2)
    yield case("sort", lambda x: (jnp.sort(x), jnp.argsort(x), jnp.argsort(x, descending=True)), special).open("b, n")
    yield case("sort", lambda x: (jnp.sort(x, 0), jnp.argsort(x, 1), jnp.median(x)), ints(-3, 3, 5, 4, 2))
    yield case("sort", lambda *keys: lax.sort(keys, num_keys=2), ints(0, 3, 9), f32(ints(0, 2, 9)), floats(9))
    yield case("sort", lambda x, y: jnp.searchsorted(jnp.sort(x), y), floats(9), floats(4))

    yield case("chlo.top_k", lambda x: lax.top_k(x, 3), floats(2, 7)).open("b, _")
    yield case("chlo.top_k", lambda x: lax.top_k(x, x.shape[0]), ints(0, 3, 4, 4)).open("b, b")
    yield case("chlo.top_k", lambda x: lax.top_k(x, 6), special).open("b, _")
    yield case("@ApproxTopK", lambda x: (lax.approx_max_k(x, 2), lax.approx_min_k(x, 2, 0)), floats(4, 7))


def cases() -> Iterator[Case]:
    for group in (shapes, slices, gathers, scatters, reductions, sorting):
        yield from group()

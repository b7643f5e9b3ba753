"""Loops, branches, polymorphic shapes, and Flax's layers."""

from collections.abc import Iterator
from typing import Any

import jax
import jax.numpy as jnp
import numpy as np
from jax import lax

from .table import Case, case, floats, i32, ints


def loops() -> Iterator[Case]:
    u, v = floats(3, 4), floats(4, 4) / 2

    def recur(x: Any, **options: Any) -> Any:
        def step(h: Any, row: Any) -> Any:
            h = jnp.tanh(row @ u + h @ v)
            return h, (h, h.sum())

        return lax.scan(step, jnp.zeros((x.shape[1], 4)), x, **options)

    x = floats(7, 2, 3)
    yield case("scan", recur, x).open("t, b, _")
    yield case("scan", lambda x: recur(x, reverse=True), x).open("t, b, _")
    yield case("scan", lambda x: recur(x, unroll=3), x)
    yield case("scan", lambda x: recur(x)[1][0][-1], x).open("t, b, _")
    yield case("scan", jax.grad(lambda x: jax.checkpoint(recur)(x)[0].sum()), x).open("t, b, _")
    yield case("scan", lambda x: lax.map(lambda row: lax.scan(lambda a, b: (a + b, a), row[0], row)[1], x), x).open(
        "t, b, _"
    )
    yield case("scan", lambda x, y: lax.scan(lambda a, b: (a * b[0] + b[1], a), x[0], (x, y)), x, x).open("t, b, _")
    yield case("scan", lambda x: lax.associative_scan(jnp.add, x), x)

    # The counter runs past both ends of the buffer, where reads are clamped and writes are dropped or clamped.
    def spill(x: Any, first: Any = -8) -> Any:
        def step(i: Any, pair: Any) -> Any:
            return pair[0].at[i].set(x[i + 1] + i), lax.dynamic_update_slice(pair[1], x[i][None] * i, (i,))

        return lax.fori_loop(first, 8, step, (x, x))

    yield case("while", spill, floats(5)).open("n")
    yield case("while", spill, floats(5), i32(2))
    yield case("while", lambda x: spill(x, 0), floats(5))
    yield case("while", lambda x: spill(x, 0), floats(9)).open("n")
    yield case(
        "while", jax.vmap(lambda x: lax.while_loop(lambda y: y < 9, lambda y: y * 2, x)), floats(4, low=0.1)
    ).open("b")


def branches() -> Iterator[Case]:
    rules = [jnp.sin, jnp.cos, jnp.negative, jnp.square, lambda x: x]
    for index in (-1, 0, 3, 7):
        choice = case(
            "case", lambda i, x: (lax.switch(i, rules, x), lax.cond(i > 0, *rules[:2], x)), i32(index), floats(3)
        )
        yield choice.open("", "n")

    def placed(x: Any) -> Any:
        mesh = jax.sharding.Mesh(np.array(jax.devices()[:1]), ("all",))
        return lax.with_sharding_constraint(x, jax.sharding.NamedSharding(mesh, jax.sharding.PartitionSpec("all"))) * 2

    yield case("sharding", placed, floats(4))


def assertions() -> Iterator[Case]:
    yield case("@shape_assertion", lambda x, y: x + y, floats(3), floats(1)).open("b").but(fails=True)
    yield case("@shape_assertion", lambda x: x * 2, floats(5)).open("2 * b").but(fails=True)
    yield case("@shape_assertion", lambda x: x * 2, floats(2, 3)).open("b, t").but(fails=True, constraints=("t >= 4",))
    yield case("@shape_assertion", lambda x: x.sum(1), floats(2, 0)).open("b, t").but(fails=True)
    yield case("@shape_assertion", lambda x: x.reshape(2, -1) * x.shape[0], floats(6)).open("2 * b")


def networks() -> Iterator[Case]:
    from flax import linen as nn  # The family `older` takes the other cases without Flax.

    def network(name: str, x: Any, *layers: Any) -> Case:
        model = nn.Sequential(layers)
        shapes = jax.eval_shape(model.init, jax.random.key(0), x)
        weights = jax.tree.map(lambda leaf: floats(*leaf.shape, low=-0.5, high=0.8), shapes)
        weights["batch_stats"] = jax.tree.map(np.abs, weights.get("batch_stats", {}))
        return case(name, lambda x: model.apply(weights, x), x).but(tolerance=1e-4)

    def halve(x: Any) -> Any:
        return nn.avg_pool(x, (3, 3), (2, 2), "SAME", count_include_pad=False) + nn.avg_pool(x, (2, 2), (2, 2))

    layers = [nn.Conv(4, (3, 3)), nn.BatchNorm(True), nn.PReLU(), halve, nn.GroupNorm(2), nn.ConvTranspose(2, (2, 2))]
    yield network("Conv", floats(2, 6, 6, 3), *layers).open("b, ...")

    layers = [nn.Embed(9, 4), nn.LayerNorm(), nn.MultiHeadDotProductAttention(2), nn.RMSNorm(), nn.Dense(3)]
    yield network("Attention", ints(-9, 9, 2, 5), *layers).open("b, t")

    def shrink(x: Any) -> Any:
        return nn.max_pool(x, (3, 2), (2, 2), "SAME")

    layers = [nn.Conv(2, (3, 3), 2), shrink, nn.Conv(2, (4, 1), (3, 1))]
    yield network("Conv", floats(1, 23, 10, 1), *layers).open("b, h, w, _")

    cells = [nn.RNN(nn.OptimizedLSTMCell(3)), nn.RNN(nn.GRUCell(3), reverse=True, keep_order=True)]
    yield network("RNN", floats(2, 5, 3), nn.Conv(2, (3,), padding="CAUSAL"), nn.Bidirectional(*cells)).open("b, t, _")


def cases() -> Iterator[Case]:
    for group in (loops, branches, assertions, networks):
        yield from group()

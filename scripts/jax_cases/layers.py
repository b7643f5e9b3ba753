"""Products, convolutions, pooling, linear algebra and transforms, with their gradients."""

from collections.abc import Callable, Iterator
from functools import partial
from typing import Any

import jax
import jax.numpy as jnp
import numpy as np
from jax import lax
from jax.scipy import linalg

from .table import Case, case, floats, ints

NHWC = ("NHWC", "HWIO", "NHWC")


def with_gradients(function: Callable[..., Any]) -> Callable[..., Any]:
    def both(*inputs: Any) -> Any:
        y, backward = jax.vjp(function, *inputs)
        return y, backward(jnp.cos(y))

    return both


def products() -> Iterator[Case]:
    weights = floats(4, 2, 3)
    yield case("dot_general", lambda x: jnp.tensordot(x, weights, 1), floats(2, 5, 4)).open("b, t, _")
    yield case("dot_general", partial(jnp.einsum, "bqhd,bkhd->bhqk"), floats(2, 3, 2, 4), floats(2, 3, 2, 4)).open(
        "b, t, ..."
    )
    yield case(
        "dot_general", lambda x, y: (x @ y, y @ y, jnp.einsum("i,j->ij", y, y), y @ x.T), floats(3, 4), floats(4)
    )

    yield case("attention", jax.nn.dot_product_attention, floats(2, 3, 4, 2), *floats(2, 2, 5, 2, 2)).open("b, ...")

    small = [ints(-128, 127, 3, 3, dtype=np.int8) for _ in range(2)]
    yield case("dot_general", lambda x, y: (lax.dot(x, y, preferred_element_type="int32"), (x > 0) @ (y > 0)), *small)


def convolutions() -> Iterator[Case]:
    def convolve(x: Any, kernel: Any, strides: Any, padding: Any, **options: Any) -> Case:
        function = partial(lax.conv_general_dilated, window_strides=strides, padding=padding, **options)
        return case("convolution", with_gradients(function), x, kernel).but(tolerance=2e-4)

    image = floats(2, 7, 6, 4)
    yield convolve(image, floats(3, 3, 4, 2), (2, 1), "SAME", dimension_numbers=NHWC).open("b, ...", "...")
    strided = partial(lax.conv_general_dilated, window_strides=(2, 3), padding="SAME", dimension_numbers=NHWC)
    yield case("dynamic_conv", strided, image, floats(3, 2, 4, 2)).open("b, h, w, _", "...")
    yield convolve(image, floats(2, 3, 4, 2), (1, 1), [(2, -1), (0, 3)], rhs_dilation=(2, 1), dimension_numbers=NHWC)
    yield convolve(image, floats(3, 3, 1, 8), (1, 2), "VALID", feature_group_count=4, dimension_numbers=NHWC)
    yield convolve(image, floats(3, 3, 2, 6), (1, 1), "SAME", feature_group_count=2, dimension_numbers=NHWC)
    yield convolve(image, floats(2, 2, 4, 2), (2, 1), [(1, 1)] * 2, lhs_dilation=(2, 3), dimension_numbers=NHWC)
    yield convolve(floats(2, 3, 9), floats(4, 3, 3), (3,), "SAME").open("b, _, _", "...")
    yield convolve(floats(1, 2, 4, 4, 4), floats(3, 2, 2, 2, 2), (1, 2, 1), "SAME")
    yield convolve(floats(2, 3), floats(4, 3), (), "VALID")

    for taps, stride, padding in ((3, 2, "SAME"), (4, 2, "SAME"), (2, 3, "VALID"), (3, 2, "VALID"), (1, 2, "SAME")):
        kernel = floats(taps, taps, 4, 2)
        transpose = partial(lax.conv_transpose, rhs=kernel, strides=(stride, stride), padding=padding)
        yield case("convolution", transpose, image).open("b, h, w, _").but(tolerance=1e-4)


def pooling() -> Iterator[Case]:
    def pool(x: Any, *geometry: Any) -> Case:
        kinds = ((-np.inf, lax.max), (0.0, lax.add), (np.inf, lax.min))
        return case("reduce_window", lambda x: [lax.reduce_window(x, *kind, *geometry) for kind in kinds], x)

    image = floats(2, 7, 6, 3)
    yield pool(image, (1, 3, 2, 1), (1, 2, 2, 1), "SAME").open("b, h, w, _")
    yield pool(image, (1, 1, 2, 2), (1, 1, 2, 1), "VALID").open("b, ...")
    yield pool(image, (2, 2, 2, 2), (1, 2, 1, 1), "SAME")
    yield pool(floats(9), (3,), (2,), [(2, 0)]).open("n")
    yield pool(floats(5, 6), (2, 2), (1, 2), [(1, 0), (0, 1)], (2, 1), (1, 2))
    yield case("reduce_window", lambda x: lax.reduce_window(x, 0, lax.add, (2, 2), (1, 1), "SAME"), ints(0, 9, 3, 4))

    def largest(x: Any) -> Any:
        return lax.reduce_window(x, -np.inf, lax.max, (1, 3, 3, 1), (1, 2, 2, 1), "SAME")

    yield case("select_and_scatter", with_gradients(largest), image).open("b, ...")
    yield case("select_and_scatter", with_gradients(largest), np.round(image))


def algebra() -> Iterator[Case]:
    def factors(x: Any, y: Any) -> Any:
        definite = x @ x.mT + jnp.eye(x.shape[-1])
        return jnp.linalg.cholesky(definite), jnp.linalg.cholesky(-definite), linalg.cho_solve((definite, True), y)

    def triangular(x: Any, y: Any) -> Any:
        solve = partial(lax.linalg.triangular_solve, x + 4 * jnp.eye(x.shape[-1]))
        return solve(y, left_side=True, transpose_a=True), solve(y.mT, lower=True, unit_diagonal=True), solve(y.mT)

    for platform in ("cpu", "tpu"):
        for function in (factors, triangular):
            batched = case(function.__name__, function, floats(2, 5, 5), floats(2, 5, 3)).open("b, ...")
            yield batched.but(platforms=(platform,), tolerance=2e-4)

    def general(x: Any, y: Any) -> Any:
        return jnp.linalg.solve(x, y), jnp.linalg.inv(x), jnp.linalg.det(x), lax.linalg.lu(x)

    yield case("lu", general, floats(5, 5), floats(5, 2)).but(tolerance=5e-4)
    yield case("lu", general, floats(2, 4, 4), floats(2, 4, 1)).but(tolerance=5e-4, platforms=("tpu", "cpu"))
    yield case("qr", lambda x: (jnp.linalg.qr(x, "complete"), jnp.linalg.qr(x.mT)), floats(2, 7, 5)).open("b, ...")
    yield case("qr", jnp.linalg.qr, np.triu(floats(3, 3))).but(platforms=("tpu",))
    yield case("@lapack_ssyevd", jnp.linalg.eigvalsh, floats(3, 3)).but(refusal='in "record_jax.py:')

    def spectra(x: Any) -> Any:
        return jnp.fft.rfft(x), jnp.fft.irfft(jnp.fft.rfft(x) * 2), jnp.fft.fft2(x), jnp.fft.ifft(x)

    yield case("fft", spectra, floats(2, 3, 8)).open("b, _, _").but(tolerance=1e-4)


def cases() -> Iterator[Case]:
    for group in (products, convolutions, pooling, algebra):
        yield from group()

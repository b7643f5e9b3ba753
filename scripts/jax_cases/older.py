"""The cases that jax 0.4.30 writes differently: in the first version of the bytecode, and with other custom calls."""

from collections.abc import Iterator

import jax.numpy as jnp
from jax import lax, nn

from . import indexing, layers, programs
from .table import Case, case, floats


def cases() -> Iterator[Case]:
    yield case("@mhlo.erf", lambda x: (nn.gelu(x, False), lax.erfc(x), jnp.tan(x)), floats(5)).open("n")

    names = {"chlo.top_k", "constant", "factors", "triangular", "lu", "scan", "sharding", "gather"}
    for group in (indexing.cases, layers.algebra, programs.loops, programs.branches):
        for other in group():
            if other.name in names:
                names.remove(other.name)
                yield other

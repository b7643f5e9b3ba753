"""The JAX programs whose results record_jax.py records. Each family has a function `cases`."""

# The family `older` is recorded with an earlier release.
FAMILIES = ["elements", "indexing", "layers", "programs"]

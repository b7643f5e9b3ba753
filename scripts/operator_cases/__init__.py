"""The cases of TensorFlow ops that record_operators.py records. `table` has the notation."""

FAMILIES = (
    "elementwise",
    "layout",
    "indexing",
    "algebra",
    "networks",
    "signals",
    "sampling",
    "state",
    "applications",
    "training",
    "xla",
    "growth",
)

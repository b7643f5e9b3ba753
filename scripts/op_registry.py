"""Writes what the importer has to know about TensorFlow's ops, from the registry of the installed TensorFlow.

python scripts/op_registry.py > converter/src/frontend/tensorflow/import/registry.txt
"""

from typing import Any

import tensorflow as tf
from tensorflow.core.framework import op_def_pb2
from tensorflow.python.client import pywrap_tf_session
from tensorflow.python.framework import test_ops


def registered_ops() -> list[Any]:
    listing = pywrap_tf_session.TF_GetBuffer(pywrap_tf_session.TF_GetAllOpList())
    ops = op_def_pb2.OpList.FromString(listing).op
    # TensorFlow's own tests register ops with names such as `A` and `Foo1`.
    for_tests = set(dir(test_ops)) - set(dir(tf.raw_ops))
    return sorted((op for op in ops if op.name not in for_tests), key=lambda op: op.name)


def may_have_effect(op: Any) -> bool:
    """`is_stateful` alone misses ops that write through a reference, run a function, or exist only to be run."""
    takes_reference = any(argument.is_ref for argument in op.input_arg)
    runs_function = any("func" in attribute.type for attribute in op.attr)
    return op.is_stateful or takes_reference or runs_function or not op.output_arg


def line(op: Any) -> str:
    words = [f"{op.name}!" if may_have_effect(op) else op.name]
    for output in op.output_arg:
        length = output.number_attr or output.type_list_attr
        words.append(f"{output.name}*{length}" if length else output.name)
    return " ".join(words)


def main() -> None:
    print(f"# Written by scripts/op_registry.py from TensorFlow {tf.__version__}. registry.rs describes the lines.")
    for op in registered_ops():
        print(line(op))


if __name__ == "__main__":
    main()

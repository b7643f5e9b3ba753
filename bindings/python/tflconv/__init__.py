"""Converts TensorFlow and ONNX models to TFLite, loops included, and runs them.

`convert` has the options of the command line. The other names stand in for those of `tf.lite`.
"""

from ._convert import convert
from ._converter import OpsSet, Optimize, RepresentativeDataset, TargetSpec, TFLiteConverter
from ._interpreter import Interpreter, SignatureRunner
from ._native import VERSION as _VERSION
from ._native import ConverterError

__version__ = _VERSION
__all__ = [
    "ConverterError",
    "Interpreter",
    "OpsSet",
    "Optimize",
    "RepresentativeDataset",
    "SignatureRunner",
    "TFLiteConverter",
    "TargetSpec",
    "convert",
]

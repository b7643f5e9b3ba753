"""Record what stock LiteRT computes with the operators that only other converters write.

`cargo test --test files` holds our interpreter to the results. Needs requirements.txt.
"""

import struct
from collections.abc import Iterator, Sequence
from dataclasses import replace
from typing import Any

import numpy as np
import recordings
from ai_edge_litert import schema_py_generated as schema
from ai_edge_litert.interpreter import Interpreter, OpResolverType
from flatbuffers import flexbuffers
from one_operator import Case, Tensor, file, integers, options
from quantized_operators import RANDOM, RELU, TANH, constant, lstm

# The second shows whether state is kept.
RUNS = 2


def floats(*shape: int) -> Tensor:
    return Tensor("float32", shape)


def weights(*shape: int) -> Tensor:
    return constant("float32", shape, None)


def state(*shape: int) -> Tensor:
    return Tensor("float32", shape, is_state=True)


def lstm_cell(depth: int, units: int, width: int, is_coupled: bool) -> list[Tensor | None]:
    cell: list[Tensor | None] = [weights(units, size) for size in (depth, width) for _ in range(4)]
    cell += [weights(units) for _ in range(7)]
    cell += [weights(width, units), weights(width)] if width != units else [None, None]
    if is_coupled:
        cell[0] = cell[4] = cell[8] = cell[11] = None
    return cell


def recurrent() -> Iterator[Case]:
    cell = [floats(2, 3), *lstm_cell(3, 5, 4, False), state(2, 4), state(2, 5)]
    chosen = options("LSTM", fusedActivationFunction=TANH, cellClip=0.7, projClip=0.9)
    yield Case("", "LSTM", cell, floats(2, 4), chosen)
    yield Case("layer norm", "LSTM", cell + [weights(5) for _ in range(4)], floats(2, 4), chosen)
    whole = lstm("int8", "plain")
    x, *rest = whole.operands
    step = [replace(x, shape=[2, 7]) if x else None, *rest]
    yield Case("int8", "LSTM", step, replace(whole.result, shape=[2, 12]), chosen, whole.intermediates)

    rnn = [weights(5, 3), weights(5, 5), weights(5), state(2, 5)]
    yield Case("", "RNN", [floats(2, 3), *rnn], floats(2, 5), options("RNN", fusedActivationFunction=RELU))

    for time_major, merges, auxiliary in ((0, 0, ""), (1, 1, ""), (0, 1, "weighted"), (1, 0, "backward")):
        name = f"time major {time_major}, merged {merges} {auxiliary}"
        fields = {"fusedActivationFunction": TANH, "timeMajor": time_major, "mergeOutputs": merges}
        sizes = (4, 2) if time_major else (2, 4)
        x, second = floats(*sizes, 3), floats(*sizes, 3) if auxiliary else None
        is_weighted = auxiliary == "weighted"
        y, *more = [floats(*sizes, 9)] if merges else [floats(*sizes, 5), floats(*sizes, 4)]

        operands = [x, *rnn, weights(4, 3), weights(4, 4), weights(4), state(2, 4), second]
        operands += [weights(5, 3), weights(4, 3)] if is_weighted else [None] * 2
        chosen = options("BidirectionalSequenceRNN", **fields)
        yield Case(name, "BIDIRECTIONAL_SEQUENCE_RNN", operands, y, chosen, more_results=more)

        # LiteRT wants one size of the hidden state for both directions.
        y, *more = [floats(*sizes, 8)] if merges else [floats(*sizes, 4)] * 2
        operands = [x, *lstm_cell(3, 5, 4, not merges), *lstm_cell(3, 5, 4, False)]
        operands += [state(2, 4), state(2, 5), state(2, 4), state(2, 5), second]
        operands += [weights(5, 3) if is_weighted else None for _ in range(8)]
        chosen = options("BidirectionalSequenceLSTM", cellClip=0.8, **fields)
        yield Case(name, "BIDIRECTIONAL_SEQUENCE_LSTM", operands, y, chosen, more_results=more)


def custom() -> Iterator[Case]:
    for padding, size, side in ((1, 2, 6), (1, 3, 6), (2, 3, 7)):
        operands = [floats(2, 3, 3, 4), weights(5, size, size, 4), weights(5)]
        packed = struct.pack("3i", padding, 2, 2)
        yield Case(f"{padding} {size}", "Convolution2DTransposeBias", operands, floats(2, side, side, 5), packed)

    centres_and_sizes = RANDOM.uniform([0, 0, 0.3, 0.3], [1, 1, 0.7, 0.7], (40, 4))
    anchors = Tensor("float32", [40, 4], data=centres_and_sizes.astype(np.float32))
    stored_anchors = Tensor("uint8", [40, 4], 1 / 255, data=(centres_and_sizes * 255).astype(np.uint8))
    in_bytes = [Tensor("uint8", [1, 40, 4], 0.02, 128), Tensor("uint8", [1, 40, 4], 1 / 255), stored_anchors]
    base: dict[str, float] = {"max_detections": 4, "max_classes_per_detection": 1, "num_classes": 3}
    base |= {"nms_score_threshold": 0.5, "nms_iou_threshold": 0.3}
    scales = {"y_scale": 10.0, "x_scale": 8.0, "h_scale": 5.0, "w_scale": 4}
    for name, operands, fields in (
        ("fast", [floats(1, 40, 6), floats(1, 40, 4), anchors], {}),
        ("two classes", [floats(1, 40, 4), floats(1, 40, 3), anchors], {"max_classes_per_detection": 2}),
        ("by class", in_bytes, {"use_regular_nms": True, "detections_per_class": 2}),
        ("few", [floats(1, 40, 4), floats(1, 40, 4), anchors], {"use_regular_nms": True, "max_detections": 60}),
    ):
        packed = bytes(flexbuffers.Dumps(base | scales | fields))
        yield Case(name, "TFLite_Detection_PostProcess", operands, floats(), packed, more_results=[floats()] * 3)


def sparse() -> Iterator[Case]:
    def positions(*values: int) -> Any:
        return schema.Int32VectorT(values=list(values))

    # Three of the eight blocks of 1 by 4.
    blocks = schema.DimensionMetadataT(1, 0, 1, positions(0, 1, 1, 3, 3), 1, positions(1, 0, 1))
    levels = [schema.DimensionMetadataT(denseSize=4), blocks, schema.DimensionMetadataT(denseSize=4)]
    stored = replace(weights(12), shape=[4, 8], sparsity=schema.SparsityParametersT([0, 1, 2], [1], levels))
    yield Case("", "DENSIFY", [stored], floats(4, 8))
    yield Case("sparse", "FULLY_CONNECTED", [floats(2, 8), stored, weights(4)], floats(2, 4), options("FullyConnected"))


def body(operator: str | None, dtype: str = "float32", shape: Sequence[int] = ()) -> Case:
    return Case("", operator, [Tensor(dtype, shape)] * 2, Tensor(dtype, shape))


def stablehlo() -> Iterator[Case]:
    for operator in ("ADD", "MULTIPLY", "MAXIMUM", "MINIMUM"):
        yield body(f"STABLEHLO_{operator}", shape=[2, 3])
    yield body("STABLEHLO_AND", "int16", [5])
    yield Case("", "STABLEHLO_SHIFT_LEFT", [Tensor("int32", [3]), integers(0, 5, 31)], Tensor("int32", [3]))

    pad = options("StablehloPad", edgePaddingLow=[1, -3], edgePaddingHigh=[-1, 2], interiorPadding=[0, 1])
    yield Case("", "STABLEHLO_PAD", [floats(3, 4), floats()], floats(3, 6), pad)

    fields = {"windowDimensions": [2, 3], "windowStrides": [1, 2], "padding": [1, 0, -1, 2], "bodySubgraphIndex": 1}
    window = options("StablehloReduceWindow", baseDilations=[1, 2], windowDilations=[2, 1], **fields)
    for operator, initial in (("STABLEHLO_ADD", 0), ("MAXIMUM", -np.inf)):
        operands = [floats(4, 5), Tensor("float32", [], data=np.array(initial, np.float32))]
        yield Case(operator, "STABLEHLO_REDUCE_WINDOW", operands, floats(3, 4), window, callees=[body(operator)])

    # Some starts are out of range, and two are the same.
    starts = integers([[0, 1], [2, 3], [9, 0]], [[-1, 2], [0, 1], [1, -1]])
    for vector_axis, indices in ((2, starts), (0, integers(*np.moveaxis(np.asarray(starts.data), 2, 0)))):
        fields = {"offsetDims": [1, 3], "collapsedSliceDims": [0], "startIndexMap": [0, 2], "sliceSizes": [1, 2, 3]}
        gather = options("StablehloGather", indexVectorDim=vector_axis, **fields)
        yield Case(f"{vector_axis}", "STABLEHLO_GATHER", [floats(3, 4, 5), indices], floats(2, 2, 3, 3), gather)

    fields = {"updateWindowDims": [2, 3], "insertedWindowDims": [0], "scatterDimsToOperandDims": [0, 2]}
    scatter = options("StablehloScatter", indexVectorDim=2, updateComputationSubgraphIndex=1, **fields)
    for combiner, dtype in ((None, "float32"), ("STABLEHLO_ADD", "float32"), ("STABLEHLO_MAXIMUM", "int16")):
        x, updates = Tensor(dtype, [3, 4, 5]), Tensor(dtype, [2, 3, 2, 3])
        yield Case(
            f"{combiner}", "STABLEHLO_SCATTER", [x, starts, updates], x, scatter, callees=[body(combiner, dtype)]
        )

    for algorithm, length, dtype in ((0, 2, "uint32"), (1, 3, "uint64"), (2, 2, "int32")):
        key, chosen = Tensor("uint64", [length]), options("StablehloRngBitGenerator", algorithm=algorithm)
        yield Case(dtype, "STABLEHLO_RNG_BIT_GENERATOR", [key], key, chosen, more_results=[Tensor(dtype, [7])])

    branches = [body(operator, shape=[3]) for operator in ("MAXIMUM", "MINIMUM", "SQUARED_DIFFERENCE")]
    composite = options("StableHLOComposite", name="odml.larger", decompositionSubgraphIndex=1, compositeAttributes=[0])
    yield Case("", "STABLEHLO_COMPOSITE", [floats(3)] * 2, floats(3), composite, callees=branches[:1])
    for index in (-1, 0, 1, 2, 3):
        chosen = options("StablehloCase", branchSubgraphIndices=[1, 2, 3])
        operands = [integers(index), floats(3), floats(3)]
        yield Case(f"{index}", "STABLEHLO_CASE", operands, floats(3), chosen, callees=branches)


def cases() -> Iterator[Case]:
    yield from (*recurrent(), *custom(), *sparse(), *stablehlo())
    yield Case("", "DILATE", [floats(2, 3), integers(2, 3), floats()], floats(3, 7))
    yield Case("complex", "MUL", [Tensor("complex64", [2, 3]), Tensor("complex64", [3])], Tensor("complex64", [2, 3]))


def random_input(details: dict[str, Any]) -> np.ndarray:
    dtype, shape = np.dtype(details["dtype"]), details["shape"]
    if dtype.kind in "iu":
        return RANDOM.integers(np.iinfo(dtype).min, np.iinfo(dtype).max, shape, dtype)
    real, imaginary = RANDOM.uniform(-1, 1, (2, *shape))
    return np.asarray(real + 1j * imaginary if dtype.kind == "c" else real, dtype)


def record(case: Case) -> dict[str, Any]:
    contents = file(case)
    # Only XNNPACK has this operator.
    needs_xnnpack = case.operator == "Convolution2DTransposeBias"
    resolver = OpResolverType.AUTO if needs_xnnpack else OpResolverType.BUILTIN_WITHOUT_DEFAULT_DELEGATES
    interpreter = Interpreter(model_content=contents, experimental_op_resolver_type=resolver)
    interpreter.allocate_tensors()

    runs = []
    for _ in range(RUNS):
        inputs = []
        for details in interpreter.get_input_details():
            inputs.append(random_input(details))
            interpreter.set_tensor(details["index"], inputs[-1])
        interpreter.invoke()
        outputs = [interpreter.get_tensor(details["index"]) for details in interpreter.get_output_details()]
        runs.append({"inputs": [*map(recordings.encoded, inputs)], "outputs": [*map(recordings.encoded, outputs)]})
    return {"name": f"{case.operator} {case.name}".strip(), "file": contents.hex(), "runs": runs}


if __name__ == "__main__":
    recordings.write(recordings.DATA.parent / "files", "litert", [record(case) for case in cases()])

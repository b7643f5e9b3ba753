"""Images, complex numbers, Fourier transforms and audio."""

from typing import Any

import numpy as np

from .table import complexes, each, f32, fixed, floats, i32, ints, op, positives

SAMPLINGS: list[dict[str, Any]] = [{}, {"align_corners": True}, {"half_pixel_centers": True}]
KERNELS = ("lanczos1", "lanczos3", "lanczos5", "gaussian", "box", "triangle", "keyscubic", "mitchellcubic")
CROPS = f32([[0.1, 0.2, 0.8, 0.9], [0.9, -0.2, 0.15, 1.2]]), i32([1, 0])
# The first two boxes overlap by exactly one half, and the fourth has its corners swapped.
BOXES = f32([[0, 0, 2, 2], [0, 0, 2, 1], [0, 0.2, 2, 2.2], [6, 6, 5, 5], [5, 5.1, 6, 6.1], [9, 9, 10, 10]])
SCORES = f32([0.9, 0.8, 0.85, 0.6, 0.7, 0.1])
COLOURS = f32([[[0.9, 0.2, 0.4], [0.1, 0.8, 0.3], [0.3, 0.4, 0.7]], [[0.5, 0.5, 0.5], [0, 0, 0], [0.9, 0.6, 0.1]]])

CASES = [
    # Resizing
    *[
        case
        for x in SAMPLINGS
        for case in each("ResizeBilinear ResizeNearestNeighbor", floats(1, 3, 5, 1), [5, 3], **x)
    ],
    *each("ResizeBilinear ResizeNearestNeighbor", ints(1, 2, 3, 2), fixed(i32([3, 4]))),
    *each("ResizeBilinear ResizeNearestNeighbor", ints(1, 2, 2, 1, low=0, high=256, dtype=np.uint8), [3, 4]),
    *[op("ResizeBicubic", fixed(floats(1, 3, 5, 1)), [5, 3], **x) for x in SAMPLINGS],
    op("ResizeBicubic", fixed(floats(1, 3, 5, 1)), [5, 3], align_corners=True, half_pixel_centers=True).but(fails=True),
    *[op("ResizeArea", fixed(floats(1, 3, 5, 2)), [4, 2], **x) for x in SAMPLINGS[:2]],
    *[
        op("ScaleAndTranslate", fixed(floats(1, 3, 6, 1)), [4, 3], [1.4, 0.5], [0.3, -0.2], kernel_type=x)
        for x in KERNELS
    ],
    op("ScaleAndTranslate", fixed(floats(1, 3, 6, 1)), [4, 3], [1.4, 0.5], [2.0, 0.0], antialias=False),
    op("ScaleAndTranslate", fixed(floats(1, 3, 3, 1)), [3, 3], [-1.0, 1.0], [0.0, 0.0]).but(fails=True),
    # Boxes and colours
    op("CropAndResize", floats(2, 4, 5, 2), *CROPS, [2, 3]),
    op("CropAndResize", ints(2, 4, 5, 1), *CROPS, fixed(i32([1, 4])), method="nearest", extrapolation_value=7.0),
    op("NonMaxSuppression", BOXES, SCORES, 5),
    op("NonMaxSuppression", BOXES, SCORES, 5, iou_threshold=0.9),
    op("NonMaxSuppressionV2", BOXES, SCORES, i32(2), f32(0.3)),
    op("NonMaxSuppressionV3", BOXES, SCORES, 9, 0.5, f32(0.1)),
    *[op("NonMaxSuppressionV4", BOXES, SCORES, 8, 0.4, 0.2, pad_to_max_output_size=x) for x in (False, True)],
    op("NonMaxSuppressionV5", BOXES, SCORES, 5, 0.5, 0.0, 0.0, pad_to_max_output_size=True),
    op("NonMaxSuppressionV5", BOXES, SCORES, 6, 0.5, 0.15, 0.5),
    *each("RGBToHSV HSVToRGB", COLOURS),
    *[op("AdjustHue", COLOURS, f32(turn)) for turn in (0.3, -0.8)],
    *[op("AdjustSaturation", COLOURS, f32(gain)) for gain in (0.4, 3)],
    op("AdjustContrastv2", floats(2, 2, 3, 3), f32(1.7)),
    # Complex numbers. Lengths that are no power of two take a matrix, or beyond 512 a chirp.
    op("Complex", floats(2, 1), floats(3)),
    *each("Real Imag ComplexAbs Conj Angle", complexes(2, 3)),
    *[case for length in (1, 6, 8) for case in each("FFT IFFT", fixed(complexes(2, length)))],
    *each("FFT2D IFFT2D", fixed(complexes(2, 3, 4))),
    *each("FFT3D IFFT3D", fixed(complexes(2, 3, 2))),
    *[op("RFFT", floats(2, 8), [length]) for length in (4, 5, 8)],
    op("RFFT", floats(520) / 8, [515]).but(tolerance=1e-4),
    *[op("RFFT2D", floats(2, 4, 5), lengths) for lengths in ([2, 4], [3, 5])],
    op("RFFT3D", floats(2, 3, 4), [2, 3, 4]),
    *[op("IRFFT", complexes(2, 5), [length]) for length in (6, 7, 8)],
    op("IRFFT2D", complexes(3, 3), [3, 4]),
    op("IRFFT3D", complexes(2, 2, 3), [2, 2, 5]),
    # Audio
    op("AudioSpectrogram", floats(20, 2), window_size=6, stride=5),
    op("AudioSpectrogram", floats(16, 1), window_size=8, stride=4, magnitude_squared=True),
    op("Mfcc", fixed(positives(1, 1, 257)), 16000).but(tolerance=1e-4),
    op(
        "Mfcc",
        fixed(positives(1, 2, 33)),
        8000,
        lower_frequency_limit=100.0,
        upper_frequency_limit=3500.0,
        filterbank_channel_count=6,
        dct_coefficient_count=4,
    ),
]

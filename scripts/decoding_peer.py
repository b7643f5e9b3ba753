"""Time CTranslate2 on the decoders of the conformance suite's `pretrained` cases, and the reading of memory.

Needs the packages ctranslate2, torch, transformers (4.56 or later) and sentencepiece. All of it runs on one thread.
"""

import argparse
import os
import tempfile
import time
from collections.abc import Callable
from pathlib import Path
from typing import Any

os.environ["OPENBLAS_NUM_THREADS"] = "1"

import ctranslate2
import numpy as np
import transformers

ROUNDS = 5
MODELS = {
    "gpt2_greedy": "distilbert/distilgpt2",
    "t5_greedy": "google-t5/t5-small",
    "whisper_greedy": "openai/whisper-tiny",
}


def best_seconds(work: Callable[[], object]) -> float:
    times = []
    for _ in range(1 + ROUNDS):
        start = time.perf_counter()
        work()
        times.append(time.perf_counter() - start)
    return min(times)


def decoder(case: Path, folder: str, compute_type: str) -> Callable[[], Any]:
    """Takes the first inputs of the case, and makes as many tokens as TensorFlow does of them."""
    inputs = np.load(case / "in0.npz")
    sequence = np.load(case / "out0.npz")["sequences"][0].tolist()
    tokenizer = transformers.AutoTokenizer.from_pretrained(MODELS[case.name])
    options = {"compute_type": compute_type, "intra_threads": 1}

    if case.name == "whisper_greedy":
        whisper = ctranslate2.models.Whisper(folder, **options)
        features = ctranslate2.StorageView.from_array(np.ascontiguousarray(inputs["input_features"]))
        # It makes at most half of `max_length` tokens.
        count = sequence.index(tokenizer.eos_token_id) - 3
        return lambda: whisper.generate(features, [sequence[:4]], beam_size=1, max_length=2 * count)

    prompt = [tokenizer.convert_ids_to_tokens(inputs["input_ids"][0].tolist())]
    if case.name == "t5_greedy":
        translator = ctranslate2.Translator(folder, **options)
        return lambda: translator.translate_batch(prompt, beam_size=1)

    generator = ctranslate2.Generator(folder, **options)
    count = len(sequence) - len(prompt[0])
    return lambda: generator.generate_batch(prompt, min_length=count, max_length=count, include_prompt_in_result=False)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("cases", type=Path, help="the folder that has gpt2_greedy and the others")
    args = parser.parse_args()

    for name, model in MODELS.items():
        with tempfile.TemporaryDirectory() as folder:
            ctranslate2.converters.TransformersConverter(model).convert(folder, force=True)
            for compute_type in ("float32", "int8"):
                seconds = best_seconds(decoder(args.cases / name, folder, compute_type))
                print(f"{name}, {compute_type}: {seconds * 1e3:.0f} ms", flush=True)

    # BLAS reads several rows at once, with the widest vectors that the CPU has.
    memory = np.ones((50_000, 1000), np.float32)
    print(f"memory: {memory.nbytes / best_seconds(lambda: memory @ memory[0]) / 1e9:.1f} GB/s")


if __name__ == "__main__":
    main()

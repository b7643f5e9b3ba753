"""Measure in stock LiteRT what quantizing costs two pretrained language models, on a text of your choice.

It downloads distilgpt2 and all-MiniLM-L6-v2 from the Hugging Face Hub. Needs requirements-models.txt.
"""

import argparse
import re
import subprocess
import tempfile
from collections.abc import Callable
from pathlib import Path
from typing import Any

import numpy as np
import tensorflow as tf
import transformers
from ai_edge_litert.interpreter import Interpreter

WINDOWS, WINDOW = 8, 250
CALIBRATED, JUDGED = 60, 200


def save(folder: Path, model: Any, function: Callable[..., Any], names: list[str], shape: list[int | None]) -> None:
    root = tf.Module()
    root.weights = list(model.weights)
    specs = {name: tf.TensorSpec(shape, tf.int32, name) for name in names}
    tf.saved_model.save(root, str(folder), signatures=tf.function(function).get_concrete_function(**specs))


def converted(tflconv: str, folder: Path, *flags: str | Path) -> Any:
    file = folder.with_suffix(".tflite")
    subprocess.run([tflconv, folder, "-o", file, *flags], check=True)
    return Interpreter(model_content=file.read_bytes()).get_signature_runner()


def perplexity(run: Any, windows: np.ndarray) -> float:
    losses = []
    for ids in windows:
        logits = run(ids=ids[None])["logits"][0, :-1]
        losses.append(tf.nn.sparse_softmax_cross_entropy_with_logits(ids[1:], logits))
    return float(np.exp(np.mean(losses)))


def measure_gpt2(tflconv: str, text: str, work: Path) -> None:
    name = "distilbert/distilgpt2"
    tokens = transformers.AutoTokenizer.from_pretrained(name)(text)["input_ids"]
    windows = np.array(tokens[: WINDOWS * WINDOW], np.int32).reshape(WINDOWS, WINDOW)
    model = transformers.TFGPT2LMHeadModel.from_pretrained(name, use_safetensors=True)
    save(work / "gpt2", model, lambda ids: {"logits": model(ids).logits}, ["ids"], [1, WINDOW])

    exact = perplexity(converted(tflconv, work / "gpt2"), windows)
    for mode in ("dynamic", "int4"):
        found = perplexity(converted(tflconv, work / "gpt2", "--quantize", mode), windows)
        print(f"distilgpt2, {mode}: perplexity {found:.2f} for {exact:.2f}, {found / exact - 1:+.1%}", flush=True)


def measure_minilm(tflconv: str, text: str, work: Path) -> None:
    name = "sentence-transformers/all-MiniLM-L6-v2"
    names = ["input_ids", "attention_mask"]
    tokenizer = transformers.AutoTokenizer.from_pretrained(name)
    sentences = [sentence for sentence in re.split(r"(?<=[.!?]) ", text) if 5 <= len(sentence.split()) <= 30]
    feeds = [
        {key: np.array([tokenizer(sentence)[key]], np.int32) for key in names}
        for sentence in sentences[: CALIBRATED + JUDGED]
    ]
    (work / "samples").mkdir()
    for index, feed in enumerate(feeds[:CALIBRATED]):
        np.savez(work / "samples" / f"{index:03}.npz", allow_pickle=False, **feed)

    model = transformers.TFBertModel.from_pretrained(name, use_safetensors=True)

    def embed(input_ids: tf.Tensor, attention_mask: tf.Tensor) -> dict[str, tf.Tensor]:
        states = model(input_ids=input_ids, attention_mask=attention_mask).last_hidden_state
        mask = tf.cast(attention_mask, tf.float32)[..., None]
        return {"embedding": tf.math.l2_normalize(tf.reduce_sum(states * mask, 1) / tf.reduce_sum(mask, 1), -1)}

    def embeddings(*flags: str | Path) -> np.ndarray:
        run = converted(tflconv, work / "minilm", *flags)
        return np.concatenate([run(**feed)["embedding"] for feed in feeds[CALIBRATED:]])

    save(work / "minilm", model, embed, names, [None, None])
    exact = embeddings()
    for mode in ("dynamic", "int8"):
        samples: list[str | Path] = ["--calibration", work / "samples"] if mode == "int8" else []
        # An embedding has the length 1, so its distance is its relative error.
        errors = np.linalg.norm(embeddings("--quantize", mode, *samples) - exact, axis=1)
        overall = np.sqrt(np.mean(errors**2))
        print(
            f"MiniLM, {mode}: error {overall:.3f} on {len(errors)} sentences, {errors.max():.3f} at worst", flush=True
        )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("text", type=Path, help="English prose, of 100 kB or more")
    parser.add_argument("--tflconv", default="tflconv")
    parser.add_argument("--only", choices=["gpt2", "minilm"])
    args = parser.parse_args()

    text = " ".join(args.text.read_text().split())
    for name, measure in (("gpt2", measure_gpt2), ("minilm", measure_minilm)):
        if args.only in (None, name):
            with tempfile.TemporaryDirectory() as work:
                measure(args.tflconv, text, Path(work))


if __name__ == "__main__":
    main()

"""Train the pitch tracker of the browser's example on made-up voices, and convert it for streaming.

Needs requirements-tensorflow.txt, and `tflconv` built. It takes about a minute.
"""

import subprocess
import tempfile
from pathlib import Path

import numpy as np
from samples import tf

ROOT = Path(__file__).resolve().parent.parent
RATE, WINDOW, HOP, TRANSFORM = 16_000, 1024, 256, 2048
# Half semitones from C2 to C6, as MIDI numbers. The page knows these too.
NOTES = np.arange(36, 84.5, 0.5)
# Energy between the harmonics tells a note from its octave.
MULTIPLES = np.array([0.5, 1, 1.5, 2, 2.5, 3, 4, 5, 6])
FRAMES, CLIPS, STEPS, UNITS = 12, 16, 900, 8
RANDOM = np.random.default_rng(0)


def hertz(note: np.ndarray) -> np.ndarray:
    return np.asarray(440 * 2 ** ((note - 69) / 12))


def clip() -> tuple[np.ndarray, np.ndarray]:
    """A gliding tone in noise that starts or stops somewhere, and for each frame how near it is to each note."""
    time = np.arange(WINDOW + HOP * (FRAMES - 1)) / RATE
    vibrato = RANDOM.uniform(0, 0.4) * np.sin(2 * np.pi * (5.5 * time + RANDOM.random()))
    note = np.clip(RANDOM.uniform(36, 84) + RANDOM.normal(0, 4) * time + vibrato, 36, 84)
    is_voiced = np.sign(RANDOM.normal()) * (time - RANDOM.uniform(-0.3, 0.55)) > 0

    orders = np.arange(1, RANDOM.choice([1, 3, 10, 10]) + 1)[:, None]
    levels = RANDOM.lognormal(0, 0.8, orders.shape) / orders ** RANDOM.uniform(0, 2)
    phase = 2 * np.pi * np.cumsum(hertz(note)) / RATE
    tone = np.sum(levels * (orders * hertz(note) < RATE / 2) * np.sin(orders * (phase + RANDOM.uniform(0, 9))), 0)

    white = np.fft.rfft(RANDOM.normal(size=len(time)))
    noise = np.fft.irfft(white / np.arange(10, len(white) + 10) ** RANDOM.uniform(0, 1))
    audio = tone / tone.std() * is_voiced + noise / noise.std() * 10 ** RANDOM.uniform(-3, 0)

    centres = WINDOW // 2 + HOP * np.arange(FRAMES)
    nearness = np.exp(-0.5 * ((note[centres, None] - NOTES) / 0.3) ** 2) * is_voiced[centres, None]
    target = np.concatenate([nearness, ~is_voiced[centres, None]], 1)
    audio *= 10 ** RANDOM.uniform(-2.5, -0.5)
    return audio.astype(np.float32), (target / target.sum(1, keepdims=True)).astype(np.float32)


class Tracker(tf.Module):  # type: ignore[misc]
    """Each note has the same small recurrent cell, which sees the spectrum at the multiples of that note."""

    def __init__(self) -> None:
        shapes = [(len(MULTIPLES), 16), (16,), (16, 2 * UNITS), (2 * UNITS,), (UNITS, 1)]
        self.weights = [tf.Variable(np.float32(RANDOM.normal(0, shape[0] ** -0.5, shape))) for shape in shapes]

    def logits(self, audio: tf.Tensor) -> tf.Tensor:
        """`[clips, samples]` to `[clips, frames, notes + 1]`, of which the last stands for no pitch."""
        spectrum = tf.abs(tf.signal.stft(audio, WINDOW, HOP, TRANSFORM))
        # The constant keeps silence from being raised to full scale.
        spectrum = tf.sqrt(spectrum / (tf.reduce_max(spectrum, -1, keepdims=True) + 0.05))
        bins = np.rint(hertz(NOTES)[:, None] * MULTIPLES * TRANSFORM / RATE).astype(np.int32)
        harmonics = tf.transpose(tf.gather(spectrum, bins, axis=2), [1, 0, 2, 3])

        first, first_bias, second, second_bias, last = self.weights
        hidden = tf.nn.relu(tf.tensordot(4 * harmonics - 1, first, 1) + first_bias)
        gates, news = tf.split(tf.tensordot(hidden, second, 1) + second_bias, 2, -1)

        def step(state: tf.Tensor, frame: tuple[tf.Tensor, tf.Tensor]) -> tf.Tensor:
            return state + frame[0] * (frame[1] - state)

        start = tf.zeros([audio.shape[0], len(NOTES), UNITS])
        states = tf.scan(step, (tf.sigmoid(gates + 1), tf.tanh(news)), start)
        scores = tf.transpose(6 * tf.tensordot(states, last, 1)[..., 0], [1, 0, 2])
        return tf.pad(scores, [[0, 0], [0, 0], [0, 1]])


def train(tracker: Tracker) -> None:
    optimizer = tf.keras.optimizers.Adam(tf.keras.optimizers.schedules.CosineDecay(0.02, STEPS))

    def step(audio: tf.Tensor, target: tf.Tensor) -> tf.Tensor:
        with tf.GradientTape() as tape:
            loss = tf.reduce_mean(tf.nn.softmax_cross_entropy_with_logits(target, tracker.logits(audio)))
        optimizer.apply_gradients(zip(tape.gradient(loss, tracker.weights), tracker.weights, strict=True))
        return loss

    compiled = tf.function(step)
    for _ in range(STEPS):
        compiled(*map(np.stack, zip(*(clip() for _ in range(CLIPS)), strict=True)))

    audio, target = map(np.stack, zip(*(clip() for _ in range(200)), strict=True))
    found, wanted = np.argmax(tracker.logits(tf.constant(audio)), -1), np.argmax(target, -1)
    print(f"{np.mean(np.abs(found - wanted) <= 1):.1%} of new frames are within half a semitone, or rightly silent")


def main() -> None:
    tracker = Tracker()
    train(tracker)

    def serve(audio: tf.Tensor) -> dict[str, tf.Tensor]:
        return {"notes": tf.nn.softmax(tracker.logits(audio))}

    with tempfile.TemporaryDirectory() as folder:
        tf.saved_model.save(tracker, folder, tf.function(serve, [tf.TensorSpec([1, None], name="audio")]))
        output = ROOT / "bindings/js/example/pitch.tflite"
        subprocess.run([ROOT / "target/debug/tflconv", folder, "--stream", "audio=1", "-o", output], check=True)


if __name__ == "__main__":
    main()

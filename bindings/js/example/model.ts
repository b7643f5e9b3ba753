// What the page and the worklet know of pitch.tflite, which scripts/make_pitch_model.py makes.

export const SAMPLE_RATE = 16_000;
/** The samples of one call. */
export const HOP = 256;

/** A call gives the likelihood of each half semitone from C2 to C6, and then that of no pitch. */
export const BINS = 97;
export const BINS_PER_SEMITONE = 2;
export const LOWEST_NOTE = 36;

export const PROCESSOR = "pitch";

export interface ProcessorOptions {
  module: WebAssembly.Module;
  file: ArrayBuffer;
}

/** The likelihoods of one frame, or why there will be no more. */
export type Message = Float32Array | string;

/** Notes are MIDI numbers, of which 69 is A4. */
export function noteName(note: number): string {
  return `${"C C♯ D D♯ E F F♯ G G♯ A A♯ B".split(" ")[note % 12]}${Math.floor(note / 12) - 1}`;
}

/** The note with its fraction, unless no pitch is likelier. */
export function likeliestNote(frame: Float32Array): number | undefined {
  if (!(frame[BINS] < 0.5)) {
    return undefined;
  }

  const notes = frame.subarray(0, BINS);
  const best = notes.indexOf(Math.max(...notes));
  const [below = 0, above = 0] = [notes[best - 1], notes[best + 1]];
  return LOWEST_NOTE + (best + (above - below) / (below + notes[best] + above)) / BINS_PER_SEMITONE;
}

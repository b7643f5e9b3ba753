// Runs the model on the audio thread, and posts each frame of its output to the page.

import { Model, type Tensor } from "../lib/index.js";
import { HOP, type Message, PROCESSOR, type ProcessorOptions } from "./model.js";

// TypeScript has no declarations for this scope.
declare class AudioWorkletProcessor {
  readonly port: { postMessage(message: Message): void };
}
declare function registerProcessor(name: string, processor: typeof PitchProcessor): void;

class PitchProcessor extends AudioWorkletProcessor {
  readonly #model: Model;
  readonly #inputs = { audio: new Float32Array(HOP) };
  #outputs?: { notes: Tensor<Float32Array> };
  #filled = 0;

  constructor({ processorOptions }: { processorOptions: ProcessorOptions }) {
    super();
    this.#model = new Model(processorOptions.module, processorOptions.file);
  }

  process(inputs: Float32Array[][]): boolean {
    // Sound comes in blocks of 128 samples, and in none while nothing is connected.
    const samples = inputs[0][0];
    try {
      for (let index = 0; index < samples?.length; index++) {
        this.#inputs.audio[this.#filled++] = samples[index];
        if (this.#filled === HOP) {
          this.#filled = 0;
          this.#outputs = this.#model.run(this.#inputs, this.#outputs);
          this.port.postMessage(this.#outputs.notes.data);
        }
      }
      return true;
    } catch (error) {
      this.port.postMessage((error as Error).message);
      return false;
    }
  }
}

registerProcessor(PROCESSOR, PitchProcessor);

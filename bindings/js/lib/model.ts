// A loaded model, with its state.

import { Instance } from "./instance.js";
import { Port } from "./ports.js";
import { decode, encode } from "./text.js";
import type { Inputs, ModelOptions, Outputs, Signature } from "./types.js";

const DEFAULT_KEY = "serving_default";

interface Entry {
  position: number;
  inputs: Port[];
  outputs: Port[];
  inputNames: Set<string>;
}

/** A .tflite file that is ready to run. It has a memory of its own, which is freed with it. */
export class Model {
  /** The entry points. A file that declares none gets `serving_default`, named by its tensors. */
  readonly signatures: readonly Signature[];
  readonly #instance: Instance;
  readonly #entries = new Map<string, Entry>();
  readonly #defaultKey: string;

  /** Copies and checks a file. `module` is what `compile` gives; `load` does both steps. */
  constructor(module: WebAssembly.Module, file: ArrayBuffer | ArrayBufferView, options: ModelOptions = {}) {
    const { memoryLimit = Infinity, timeout = Infinity } = options;
    if (!(memoryLimit >= 0 && timeout >= 0)) {
      throw new RangeError("memoryLimit and timeout must be numbers from 0 on");
    }

    const instance = new Instance(module);
    const size = instance.check(instance.exports.load(instance.send(bytesOf(file)), memoryLimit, timeout));
    this.#instance = instance;
    this.signatures = JSON.parse(decode(instance.view(Uint8Array, size))) as Signature[];

    for (const [position, { key, inputs, outputs }] of this.signatures.entries()) {
      // Of two signatures with one key, the interpreter takes the first.
      if (!this.#entries.has(key)) {
        this.#entries.set(key, {
          position,
          inputs: inputs.map((info) => new Port(instance, info)),
          outputs: outputs.map((info) => new Port(instance, info)),
          inputNames: new Set(inputs.map((info) => info.name)),
        });
      }
    }
    this.#defaultKey = this.#entries.has(DEFAULT_KEY) ? DEFAULT_KEY : this.signatures[0].key;
  }

  /**
   * Runs `serving_default`, or else the first signature, and returns its outputs by name.
   *
   * They are new arrays, unless `earlier` outputs are given to be overwritten. Then a call with the shapes of the
   * last makes no garbage.
   */
  run<T extends Outputs = Outputs>(inputs: Inputs, earlier?: T): T {
    return this.runSignature(this.#defaultKey, inputs, earlier);
  }

  /** As `run`, for any signature. All of them share the model's variables. */
  runSignature<T extends Outputs = Outputs>(key: string, inputs: Inputs, earlier?: T): T {
    const entry = this.#entries.get(key);
    if (!entry) {
      throw new RangeError(
        `there is no signature "${key}"; the model has ${JSON.stringify([...this.#entries.keys()])}`,
      );
    }
    for (const name in inputs) {
      if (!entry.inputNames.has(name)) {
        throw new TypeError(`there is no input "${name}"; the model has ${JSON.stringify([...entry.inputNames])}`);
      }
    }

    const instance = this.#instance;
    const { exports } = instance;
    instance.check(exports.select(entry.position));
    // An iterator would be garbage.
    for (let position = 0; position < entry.inputs.length; position++) {
      const port = entry.inputs[position];
      instance.check(exports.set_input(entry.position, position, port.send(inputs[port.name])));
    }
    instance.check(exports.invoke());

    // A file chooses these names, so they must not meet those of a prototype.
    const outputs: Outputs = earlier ?? Object.setPrototypeOf({}, null);
    for (let position = 0; position < entry.outputs.length; position++) {
      const port = entry.outputs[position];
      const tensor = Object.hasOwn(outputs, port.name) ? outputs[port.name] : undefined;
      outputs[port.name] = port.receive(instance.check(exports.get_output(position)), tensor);
    }
    return outputs as T;
  }

  /** Puts variables, tables, recurrent state and seeded random numbers back to their start. */
  reset(): void {
    this.#instance.check(this.#instance.exports.reset());
  }

  /** A copy of an entry of the file's metadata, such as `tflconv.stream`. */
  metadata(name: string): Uint8Array | undefined {
    const instance = this.#instance;
    const status = instance.exports.metadata(instance.send(encode(name)));
    // Its absence is a failure without a message.
    return status === ~0 ? undefined : instance.view(Uint8Array, instance.check(status)).slice();
  }
}

function bytesOf(file: ArrayBuffer | ArrayBufferView): Uint8Array {
  if (ArrayBuffer.isView(file)) {
    return new Uint8Array(file.buffer, file.byteOffset, file.byteLength);
  }
  if (typeof file?.byteLength !== "number") {
    throw new TypeError("a model is loaded from the bytes of its file: an ArrayBuffer, or a view of one");
  }
  return new Uint8Array(file);
}

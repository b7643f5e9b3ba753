// An instance of the WebAssembly module. `src/lib.rs` has the other side, and tells how a call answers.

import { decode } from "./text.js";

/** A file that cannot be loaded, or a run that failed. The model can be used again. */
export class ModelError extends Error {
  override name = "ModelError";
}

interface Exports {
  memory: WebAssembly.Memory;
  address(): number;
  reserve(size: number): number;
  load(size: number, memoryLimit: number, timeout: number): number;
  metadata(size: number): number;
  select(signature: number): number;
  set_input(signature: number, position: number, size: number): number;
  invoke(): number;
  get_output(position: number): number;
  reset(): number;
}

/** The words of the mailbox before its contents. */
const HEADER = 64;

export class Instance {
  readonly exports: Exports;
  #header: Uint32Array = new Uint32Array();

  constructor(module: WebAssembly.Module) {
    // An AudioWorklet has no finer clock.
    const host = { milliseconds: Date.now, random: Math.random };
    this.exports = new WebAssembly.Instance(module, { host }).exports as unknown as Exports;
  }

  /** The rank and the sizes of the tensor in the mailbox. It is a new view only once the mailbox has moved. */
  get header(): Uint32Array {
    const address = this.exports.address() >>> 0;
    // A memory that grows leaves its old views empty.
    if (this.#header.length === 0 || this.#header.byteOffset !== address) {
      this.#header = new Uint32Array(this.exports.memory.buffer, address, HEADER);
    }
    return this.#header;
  }

  /** The contents of the mailbox, as so many elements. */
  view<T>(type: new (buffer: ArrayBuffer, offset: number, length: number) => T, length: number): T {
    const { byteOffset, byteLength } = this.header;
    return new type(this.exports.memory.buffer, byteOffset + byteLength, length);
  }

  reserve(size: number): void {
    // A larger number would wrap around on its way in.
    if (size >= 2 ** 31) {
      throw new ModelError(`${size} bytes are too many for WebAssembly`);
    }
    this.check(this.exports.reserve(size));
  }

  /** Puts bytes in the mailbox, and returns their size. */
  send(bytes: Uint8Array): number {
    this.reserve(bytes.length);
    this.view(Uint8Array, bytes.length).set(bytes);
    return bytes.length;
  }

  /** The size of a call's answer, or else its error. */
  check(status: number): number {
    if (status < 0) {
      throw new ModelError(decode(this.view(Uint8Array, ~status)));
    }
    return status;
  }
}

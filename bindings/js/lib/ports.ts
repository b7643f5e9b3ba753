// Checks and copies the tensors of one input or output. With the shapes of the last run, nothing here allocates.

import type { Instance } from "./instance.js";
import { packStrings, unpackStrings } from "./text.js";
import type { Arrays, Data, ElementType, Inputs, Tensor, TensorInfo } from "./types.js";

/** What the typed arrays have in common. */
interface Numbers extends ArrayBufferView, ArrayLike<never> {
  readonly [Symbol.toStringTag]: string;
  set(source: ArrayLike<never>): void;
  slice(): Numbers;
}

interface NumbersType {
  readonly name: string;
  readonly BYTES_PER_ELEMENT: number;
  new (buffer: ArrayBuffer, offset: number, length: number): Numbers;
}

const ARRAYS = {
  f32: Float32Array,
  f64: Float64Array,
  f16: Uint16Array,
  bf16: Uint16Array,
  c64: Float32Array,
  c128: Float64Array,
  i8: Int8Array,
  i16: Int16Array,
  i32: Int32Array,
  i64: BigInt64Array,
  u8: Uint8Array,
  u16: Uint16Array,
  u32: Uint32Array,
  u64: BigUint64Array,
  bool: Uint8Array,
  string: Uint8Array,
} as unknown as Record<ElementType, NumbersType>;

const MAX_RANK = 32;

/** The name of a typed array's class. Unlike `instanceof`, this also knows the arrays of another frame. */
function kindOf(value: unknown): string {
  if (ArrayBuffer.isView(value)) {
    return (value as Numbers)[Symbol.toStringTag];
  }
  return Array.isArray(value) ? "Array" : typeof value;
}

function isText(value: unknown): boolean {
  return typeof value === "string" || kindOf(value) === "Uint8Array";
}

export class Port {
  readonly name: string;
  readonly #instance: Instance;
  readonly #info: TensorInfo;
  readonly #type: NumbersType;
  /** The entries of an array that make one element. */
  readonly #parts: number;
  /** The last view of the mailbox, and the header that it goes with. */
  #view?: Numbers;
  #header?: Uint32Array;

  constructor(instance: Instance, info: TensorInfo) {
    this.name = info.name;
    this.#instance = instance;
    this.#info = info;
    this.#type = ARRAYS[info.type];
    this.#parts = info.type === "c64" || info.type === "c128" ? 2 : 1;
  }

  /** Puts a tensor in the mailbox, and returns its size. */
  send(given: Inputs[string] | undefined): number {
    if (given === undefined || given === null) {
      throw new TypeError(`input "${this.name}" is missing: the model expects ${this.#describe()}`);
    }
    const hasShape = typeof given === "object" && "data" in given;
    const data = hasShape ? given.data : given;
    this.#checkType(data);

    let size: number;
    if (this.#info.type === "string") {
      size = this.#instance.send(packStrings(data as Arrays["string"]));
    } else {
      size = (data as unknown as Numbers).byteLength;
      this.#instance.reserve(size);
      this.#contents(data.length).set(data as unknown as Numbers);
    }

    if (hasShape) {
      this.#writeShape(given.shape, data.length);
    } else {
      this.#inferShape(data.length);
    }
    return size;
  }

  /** The tensor of `size` bytes in the mailbox, in `earlier` if that is given. */
  receive(size: number, earlier: Tensor | undefined): Tensor {
    const contents = this.#contents(size / this.#type.BYTES_PER_ELEMENT);
    let data = earlier?.data;
    if (this.#info.type === "string") {
      data = unpackStrings(contents as unknown as Uint8Array);
    } else if (data?.length === contents.length && kindOf(data) === this.#type.name) {
      (data as unknown as Numbers).set(contents);
    } else {
      data = contents.slice() as unknown as Data;
    }

    const tensor = earlier ?? { data, shape: [] };
    const header = this.#instance.header;
    tensor.data = data;
    for (let axis = 0; axis < header[0]; axis++) {
      tensor.shape[axis] = header[1 + axis];
    }
    if (tensor.shape.length > header[0]) {
      tensor.shape.length = header[0];
    }
    return tensor;
  }

  #contents(length: number): Numbers {
    const header = this.#instance.header;
    if (this.#header !== header || this.#view?.length !== length) {
      this.#header = header;
      this.#view = this.#instance.view(this.#type, length);
    }
    return this.#view;
  }

  #checkType(data: Data): void {
    const kind = kindOf(data);
    const { type } = this.#info;
    // The pixels of a canvas are clamped.
    const fits =
      type === "string"
        ? Array.isArray(data) && data.every(isText)
        : kind === this.#type.name || (type === "u8" && kind === "Uint8ClampedArray");
    if (!fits) {
      const wanted = type === "string" ? "an array of strings" : this.#type.name;
      throw new TypeError(`input "${this.name}" is ${kind}, but the model expects ${wanted} for ${this.#describe()}`);
    }
  }

  #writeShape(shape: readonly number[], length: number): void {
    if (!Array.isArray(shape) || shape.length > MAX_RANK) {
      throw new TypeError(`the shape of input "${this.name}" must be an array of at most ${MAX_RANK} sizes`);
    }

    const header = this.#instance.header;
    let count = this.#parts;
    header[0] = shape.length;
    for (let axis = 0; axis < shape.length; axis++) {
      header[1 + axis] = shape[axis];
      // What is no size does not survive that.
      count *= header[1 + axis] === shape[axis] ? shape[axis] : NaN;
    }
    if (count !== length) {
      throw new RangeError(`input "${this.name}" has ${length} entries, which do not make the shape [${shape}]`);
    }
  }

  #inferShape(length: number): void {
    const declared = this.#info.shape;
    if (declared === null || declared.length > MAX_RANK || declared.indexOf(null) !== declared.lastIndexOf(null)) {
      throw new TypeError(`input "${this.name}" is ${this.#describe()}, so give it as { data, shape }`);
    }

    let fixed = this.#parts;
    for (let axis = 0; axis < declared.length; axis++) {
      fixed *= declared[axis] ?? 1;
    }
    if (declared.includes(null) ? length % fixed !== 0 : length !== fixed) {
      throw new RangeError(`input "${this.name}" has ${length} entries, but the model expects ${this.#describe()}`);
    }

    const header = this.#instance.header;
    header[0] = declared.length;
    for (let axis = 0; axis < declared.length; axis++) {
      header[1 + axis] = declared[axis] ?? length / fixed;
    }
  }

  /** As in `f32[?,40]`. */
  #describe(): string {
    const { type, shape } = this.#info;
    return `${type}[${shape?.map((size) => size ?? "?").join() ?? "*"}]`;
  }
}

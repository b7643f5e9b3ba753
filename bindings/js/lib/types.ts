// What a model says of itself, and the tensors that it takes and gives.

/** The array that holds each type of element. A complex number takes two entries, and a half holds its bits. */
export interface Arrays {
  f32: Float32Array;
  f64: Float64Array;
  f16: Uint16Array;
  bf16: Uint16Array;
  c64: Float32Array;
  c128: Float64Array;
  i8: Int8Array;
  i16: Int16Array;
  i32: Int32Array;
  i64: BigInt64Array;
  u8: Uint8Array;
  u16: Uint16Array;
  u32: Uint32Array;
  u64: BigUint64Array;
  bool: Uint8Array;
  /** A string of a model is bytes. One that is not UTF-8 stays so. */
  string: (string | Uint8Array)[];
}

export type ElementType = keyof Arrays;
export type Data = Arrays[ElementType] | Uint8ClampedArray;

/** Elements in row-major order. */
export interface Tensor<T extends Data = Data> {
  data: T;
  shape: number[];
}

/** A bare array will do for an input that has at most one open size. */
export type Inputs = Readonly<Record<string, Data | { readonly data: Data; readonly shape: readonly number[] }>>;
export type Outputs = Record<string, Tensor>;

/** What a file declares of an input or an output. */
export interface TensorInfo {
  readonly name: string;
  readonly type: ElementType;
  /** An open size is null, and so is the whole shape if not even its rank is declared. */
  readonly shape: readonly (number | null)[] | null;
  /** `real = scale * (stored - zeroPoint)`, if one pair quantizes the whole tensor. */
  readonly quantization: { readonly scale: number; readonly zeroPoint: number } | null;
}

/** A named entry point of a model. */
export interface Signature {
  readonly key: string;
  readonly inputs: readonly TensorInfo[];
  readonly outputs: readonly TensorInfo[];
}

export interface ModelOptions {
  /** The most milliseconds for one run. Without it, a loop that never ends blocks its thread. */
  timeout?: number;
  /** The most bytes for tensors and working space. */
  memoryLimit?: number;
}

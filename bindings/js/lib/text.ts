// Text as UTF-8, and strings as a tensor packs them. An AudioWorklet has no TextEncoder or TextDecoder.

import type { Arrays } from "./types.js";

export function encode(text: string): Uint8Array {
  const units = encodeURIComponent(text).match(/%..|./g) ?? [];
  return Uint8Array.from(units, (unit) => (unit.length > 1 ? parseInt(unit.slice(1), 16) : unit.charCodeAt(0)));
}

/** Throws if the bytes are not UTF-8. */
export function decode(bytes: Uint8Array): string {
  return decodeURIComponent(Array.from(bytes, (byte) => `%${byte.toString(16).padStart(2, "0")}`).join(""));
}

/** A count, the offset of each string and of the end, and then the bytes. */
export function packStrings(strings: Arrays["string"]): Uint8Array {
  const parts = strings.map((text) => (typeof text === "string" ? encode(text) : text));
  let offset = 4 * (parts.length + 2);
  const packed = new Uint8Array(parts.reduce((size, part) => size + part.length, offset));

  const header = new Int32Array(packed.buffer, 0, parts.length + 2);
  header.set([parts.length, offset]);
  for (const [index, part] of parts.entries()) {
    packed.set(part, offset);
    offset += part.length;
    header[index + 2] = offset;
  }
  return packed;
}

export function unpackStrings(packed: Uint8Array): Arrays["string"] {
  const header = new DataView(packed.buffer, packed.byteOffset);
  const word = (index: number): number => header.getInt32(4 * index, true);

  return Array.from({ length: word(0) }, (_, index) => {
    const bytes = packed.slice(word(index + 1), word(index + 2));
    try {
      return decode(bytes);
    } catch {
      return bytes;
    }
  });
}

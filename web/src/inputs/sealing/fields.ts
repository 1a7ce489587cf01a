/** Values as fields: equally long rows of integers, in the order of `cotally.lower.flat`. */

import type { Codes } from "../columns.ts";
import type { Input, Type } from "../description.ts";

/** What `Reader.check` has accepted. */
export interface Values {
  readonly rows: number;
  readonly codes: Codes;
}

const HALF_KEY_BITS = 40;
const LIMB_BYTES = 5;

export function fieldsOf(input: Input, { rows, codes }: Values): bigint[][] {
  if (input.layout !== "table") {
    const all = Array.from({ length: rows }, (_, row) => codes.map((column) => column[row]!));
    return partsOf(input.columns[0].type, all.flat());
  }
  const fields = input.columns.flatMap(({ type, missing }, at) => {
    const lowest = "low" in type ? BigInt(type.low) * (type.type === "DateTime" ? 4n : 1n) : 0n;
    const parts = partsOf(type, codes[at].map((code) => code ?? lowest));
    return missing ? [...parts, codes[at].map((code) => code === null ? 1n : 0n)] : parts;
  });
  if (!input.isPadded) return fields;
  return [...fields, Array<bigint>(rows).fill(1n)].map((field, at) =>
    field.concat(Array(input.maxRows - rows).fill(BigInt(input.ranges[at]![0])))
  );
}

function partsOf(type: Type, codes: bigint[]): bigint[][] {
  const bits = (start: number, count: number) => {
    const shift = BigInt(start);
    return codes.map((code) => BigInt.asUintN(count, code >> shift));
  };
  switch (type.type) {
    case "Key":
      return [bits(HALF_KEY_BITS, HALF_KEY_BITS), bits(0, HALF_KEY_BITS)];
    case "Text":
      return Array.from({ length: Math.ceil(type.maxBytes / LIMB_BYTES) }, (_, at) => {
        const left = type.maxBytes - at * LIMB_BYTES;
        return bits(8 * Math.max(left - LIMB_BYTES, 0), 8 * Math.min(left, LIMB_BYTES));
      });
    case "DateTime":
      return [codes.map((code) => code >> 2n), ...type.zone ? [] : [bits(0, 1), bits(1, 1)]];
    case "Bytes": {
      const hex = codes.map((code) => code.toString(16).padStart(2 * type.n, "0")).join("");
      return [(hex.match(/../g) ?? []).map((byte) => BigInt(`0x${byte}`))];
    }
    default:
      return [codes];
  }
}

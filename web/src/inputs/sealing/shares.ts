/** Additive shares of a contribution and of its manipulation tag, in both larger fields. */

import { shake256 } from "@noble/hashes/sha3.js";
import { bytesToHex, randomBytes, utf8ToBytes } from "@noble/hashes/utils.js";
import type { Progress } from "../progress.ts";

const FIELDS = [
  { width: 16, modulus: 0xffffffffffffffffffffffffff820001n },
  { width: 32, modulus: 0xfffffffffffffffffffffffffffffffffffffffffffffffffffffffffbce0001n },
];
const SEED_BYTES = 32;
const BATCH = 4096;

/** A seed for each party but the last, and for the last its shares. */
export async function split(
  elements: bigint[],
  parties: number,
  progress: Progress,
): Promise<Uint8Array[]> {
  const seeds = Array.from({ length: parties - 1 }, () => randomBytes(SEED_BYTES));
  const count = elements.length + 2;
  const last = new Uint8Array(FIELDS.reduce((sum, { width }) => sum + count * width, 0));
  const out = new DataView(last.buffer);
  let written = 0;
  for (const { width, modulus } of FIELDS) {
    const part = progress.part(written / last.length, (written + count * width) / last.length);
    const k = randomBelow(modulus, width);
    const values = elements.concat(k, await tagOf(k, elements, modulus, part.part(0, 0.1)));
    const half = modulus / 2n;
    const domain = utf8ToBytes(`cotally submission shares ${8 * width}`);
    const sources = seeds.map((seed) => shake256.create().update(domain).update(seed));
    for (let start = 0; start < count; start += BATCH) {
      const batch = values.slice(start, start + BATCH);
      const streams = sources.map((source) =>
        new DataView(source.xof(batch.length * width).buffer)
      );
      for (const [index, value] of batch.entries()) {
        let rest = value % modulus;
        for (const stream of streams) rest -= signedAt(stream, index * width, width);
        while (rest > half) rest -= modulus;
        while (rest < -half) rest += modulus;
        for (let word = 0; word < width; word += 8, written += 8, rest >>= 64n) {
          out.setBigInt64(written, rest, true);
        }
      }
      await part.reach(0.1 + 0.9 * start / count);
    }
  }
  return [...seeds, last];
}

function randomBelow(modulus: bigint, width: number): bigint {
  for (;;) {
    const drawn = BigInt(`0x${bytesToHex(randomBytes(width))}`);
    if (drawn < modulus) return drawn;
  }
}

/** k^(d+2) + Σ xᵢ·kⁱ, by Horner's rule over batches, so that few products need reducing. */
async function tagOf(k: bigint, x: bigint[], modulus: bigint, progress: Progress): Promise<bigint> {
  const coefficients = [0n].concat(x, 0n, 1n);
  const powers = [1n];
  while (powers.length <= Math.min(BATCH, coefficients.length)) {
    powers.push(powers.at(-1)! * k % modulus);
  }
  let tag = 0n;
  for (let end = coefficients.length; end > 0; end -= BATCH) {
    const batch = coefficients.slice(Math.max(end - BATCH, 0), end);
    tag = batch.reduce((sum, each, at) => sum + each * powers[at], tag * powers[batch.length]);
    tag %= modulus;
    await progress.reach(1 - end / coefficients.length);
  }
  return tag;
}

function signedAt(stream: DataView, at: number, width: number): bigint {
  let value = stream.getBigInt64(at + width - 8, true);
  for (let word = width - 16; word >= 0; word -= 8) {
    value = (value << 64n) + stream.getBigUint64(at + word, true);
  }
  return value;
}

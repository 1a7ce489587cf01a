/** A submission's file, as `docs/spec/submissions.md` gives it. */

import { sha256 } from "@noble/hashes/sha2.js";
import {
  bytesToHex,
  concatBytes,
  hexToBytes,
  randomBytes,
  utf8ToBytes,
} from "@noble/hashes/utils.js";
import { AEAD_AES_128_GCM, KDF_HKDF_SHA256, KEM_DHKEM_X25519_HKDF_SHA256 } from "@panva/hpke-noble";
import { CipherSuite } from "hpke";
import type { Description, Input } from "../description.ts";
import { type OnProgress, Progress } from "../progress.ts";
import { secretsOf } from "./codes.ts";
import { fieldsOf, type Values } from "./fields.ts";
import { elementsOf } from "./limbs.ts";
import { split } from "./shares.ts";

const VERSION = 2;

export interface Sealed {
  bytes: Uint8Array<ArrayBuffer>;
  id: string;
  /** The file's last 32 bytes, in hex. */
  checksum: string;
  /** The number by which the parties list it. */
  receipt: string;
  /** As its header has it, in milliseconds since 1970. */
  time: number;
}

/** Throws a `Refusal` if the invitation codes will not do. */
export async function seal(
  description: Description,
  input: Input,
  values: Values,
  { codes = [], onProgress }: { codes?: string[]; onProgress?: OnProgress } = {},
): Promise<Sealed> {
  const { parties } = description;
  const [secrets, progress] = [secretsOf(description, codes), new Progress(onProgress)];
  const elements = await elementsOf(input.ranges, fieldsOf(input, values), progress.part(0, 0.1));
  const parts = await split(elements, parties.length, progress.part(0.1, 0.75));
  const [id, time] = [bytesToHex(randomBytes(16)), Date.now()];
  const rows = input.rows === null && !input.isPadded ? values.rows : null;
  const header = JSON.stringify({ ...input.binding, id, rows, time, signer: null });
  const lines = utf8ToBytes(`cotally submission ${VERSION}\n${header}\n`);
  const suite = new CipherSuite(KEM_DHKEM_X25519_HKDF_SHA256, KDF_HKDF_SHA256, AEAD_AES_128_GCM);
  const context = { info: utf8ToBytes("cotally envelope 1"), aad: lines };
  const pieces: Uint8Array[] = [lines];
  for (const [at, { envelopeKey }] of parties.entries()) {
    const key = await suite.DeserializePublicKey(hexToBytes(envelopeKey));
    const envelope = await suite.Seal(key, concatBytes(secrets[at], parts[at]), context);
    pieces.push(envelope.encapsulatedSecret, envelope.ciphertext);
  }
  await progress.reach(0.95);
  const digest = pieces.reduce((hash, piece) => hash.update(piece), sha256.create()).digest();
  const [bytes, checksum] = [concatBytes(...pieces, digest), bytesToHex(digest)];
  await progress.reach(1);
  return { bytes, id, checksum, receipt: checksum.match(/.{4}/g)!.slice(0, 8).join("-"), time };
}

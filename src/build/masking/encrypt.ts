// AES-GCM, which DuckDB's SQL lacks, as functions that it calls back.
import { BLOB, blobValue, type DuckDBBlobValue, DuckDBScalarFunction } from "@duckdb/node-api";
import { Buffer } from "node:buffer";
import { type CipherGCMTypes, createCipheriv, createDecipheriv } from "node:crypto";
import type { Session } from "../../engine/duckdb/session.ts";
import type { Mask } from "./apply.ts";

const PREFIX = "aesgcm:v1:";
const NONCE_BYTES = 12;
const TAG_BYTES = 16;

/** Registers a function over the bytes of a text, and returns how to call it. (Strings would lose a leading BOM.) */
function register(db: Session, volatile: boolean, convert: (text: Buffer) => Uint8Array): (value: string) => string {
  const name = `fluid_${crypto.randomUUID().replaceAll("-", "")}`;
  db.connection.registerScalarFunction(DuckDBScalarFunction.create({
    name,
    parameterTypes: [BLOB],
    returnType: BLOB,
    volatile,
    mainFunction(_info, input, output) {
      const values = input.getColumnVector(0);
      for (let row = 0; row < input.rowCount; row++) {
        const value = values.getItem(row) as DuckDBBlobValue | null;
        output.setItem(row, value && blobValue(convert(Buffer.from(value.bytes))));
      }
      output.flush();
    },
  }));
  return (value) => `decode(${name}(encode(CAST(${value} AS VARCHAR))))`;
}

/** The column's name is authenticated too, so that a value cannot be moved to another column. */
export function encryption(db: Session, key: Uint8Array, column: string): Mask {
  const algorithm = `aes-${key.length * 8}-gcm` as CipherGCMTypes;
  const context = Buffer.from(column);
  return {
    // Volatile, or equal values might share one call, and so one nonce.
    hide: register(db, true, (clear) => {
      const nonce = crypto.getRandomValues(new Uint8Array(NONCE_BYTES));
      const cipher = createCipheriv(algorithm, key, nonce).setAAD(context);
      const sealed = Buffer.concat([nonce, cipher.update(clear), cipher.final(), cipher.getAuthTag()]);
      return Buffer.from(PREFIX + sealed.toString("base64url"));
    }),
    reveal: register(db, false, (masked) => {
      const sealed = Buffer.from(masked.toString().slice(PREFIX.length), "base64url");
      const decipher = createDecipheriv(algorithm, key, sealed.subarray(0, NONCE_BYTES)).setAAD(context);
      decipher.setAuthTag(sealed.subarray(-TAG_BYTES));
      return Buffer.concat([decipher.update(sealed.subarray(NONCE_BYTES, -TAG_BYTES)), decipher.final()]);
    }),
  };
}

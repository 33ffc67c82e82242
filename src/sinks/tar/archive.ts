/**
 * Writes and reads tar files in the POSIX ustar format. The same members always give the same
 * bytes.
 */
import { createHash } from "node:crypto";
import { closeSync, createWriteStream, openSync, readSync } from "node:fs";
import { pipeline } from "node:stream/promises";

export type TarMember = [name: string, content: Buffer | string];

const BLOCK_BYTES = 512;
const BUFFER_BYTES = 1 << 20;
/** Every member gets this fixed time. It is not 0, because GNU tar warns about that. */
const MTIME = Date.parse("2000-01-01T00:00:00Z") / 1000;
/** The byte offsets of the fields in a member's header. */
const AT = { mode: 100, size: 124, checksum: 148, magic: 257, device: 329 };

const octal = (value: number, digits: number): string =>
  `${value.toString(8).padStart(digits, "0")} `;
const padding = (bytes: number): number => -bytes & (BLOCK_BYTES - 1);

function headerOf(name: string, bytes: number): Buffer {
  const header = Buffer.alloc(BLOCK_BYTES);
  header.write(name);
  header.write(`${octal(0o644, 6)}\0${octal(0, 6)}\0${octal(0, 6)}\0`, AT.mode);
  // The format requires the checksum field to hold spaces while the checksum is computed.
  header.write(`${octal(bytes, 11)}${octal(MTIME, 11)}        0`, AT.size);
  header.write("ustar\x0000", AT.magic);
  header.write(`${octal(0, 6)}\0${octal(0, 6)}`, AT.device);
  header.write(
    `${octal(
      header.reduce((sum, byte) => sum + byte),
      6,
    )}\0`,
    AT.checksum,
  );
  return header;
}

/** Writes a tar file, flushes it to the disk, and returns its SHA-256. */
export async function writeArchive(
  path: string,
  members: AsyncIterable<TarMember>,
): Promise<string> {
  const hash = createHash("sha256");
  const hashed = (piece: Buffer): Buffer => {
    hash.update(piece);
    return piece;
  };
  async function* pieces(): AsyncGenerator<Buffer> {
    for await (const [name, given] of members) {
      const content = typeof given === "string" ? Buffer.from(given) : given;
      yield hashed(
        Buffer.concat([
          headerOf(name, content.length),
          content,
          Buffer.alloc(padding(content.length)),
        ]),
      );
    }
    yield hashed(Buffer.alloc(2 * BLOCK_BYTES));
  }
  await pipeline(pieces, createWriteStream(path, { highWaterMark: BUFFER_BYTES, flush: true }));
  return hash.digest("hex");
}

/**
 * Reads the members of a tar file in any order. It understands only the tars that `writeArchive`
 * writes.
 */
export class Archive {
  private readonly places = new Map<string, [offset: number, bytes: number]>();
  private readonly descriptor: number;

  constructor(
    path: string,
    private readonly release?: () => void,
  ) {
    this.descriptor = openSync(path, "r");
    for (
      let at = 0, header = this.bytesAt(0, AT.checksum);
      header[0] !== 0;
      header = this.bytesAt(at, AT.checksum)
    ) {
      const bytes = Number.parseInt(header.toString("latin1", AT.size, AT.size + 11), 8);
      this.places.set(header.toString("latin1", 0, header.indexOf(0)), [at + BLOCK_BYTES, bytes]);
      at += BLOCK_BYTES + bytes + padding(bytes);
    }
  }

  get names(): string[] {
    return [...this.places.keys()];
  }

  has(name: string): boolean {
    return this.places.has(name);
  }

  read(name: string): Buffer {
    const place = this.places.get(name);
    if (!place)
      throw new Error(
        `its sample ${name} is missing, so it was changed during this run; run again`,
      );
    return this.bytesAt(...place);
  }

  close(): void {
    closeSync(this.descriptor);
    this.release?.();
  }

  private bytesAt(offset: number, length: number): Buffer {
    const content = Buffer.alloc(length);
    readSync(this.descriptor, content, 0, length, offset);
    return content;
  }
}

// Reads an etcd snapshot with no etcd: a bbolt B+tree whose bucket "key" holds each change, in order of revision.
import fs from "node:fs";

export class UnreadableDatabase extends Error {}

export interface Change {
  key: string;
  /** Missing where the key was deleted. */
  value?: Buffer;
}

const MAGIC = 0xed0cdaed;
const FORMAT_VERSION = 2;
const PAGE_HEADER_BYTES = 16;
const ELEMENT_BYTES = 16;
const BUCKET_HEADER_BYTES = 16;
const BRANCH_PAGE = 1;
const LEAF_PAGE = 2;
/** A revision's name has one byte more where it marks a deletion. */
const REVISION_BYTES = 17;
const KEY_FIELD = 1;
const VALUE_FIELD = 5;

const pageNumberAt = (bytes: Buffer, offset: number): number => Number(bytes.readBigUInt64LE(offset));

function slice(bytes: Buffer, start: number, length: number): Buffer {
  if (start + length > bytes.length) throw new UnreadableDatabase("an entry runs past its end");
  return bytes.subarray(start, start + length);
}

class Database {
  private readonly size: number;
  private readonly meta: Buffer;
  private readonly pageBytes: number;
  private readonly visited = new Set<number>();

  constructor(private readonly descriptor: number) {
    this.size = fs.fstatSync(descriptor).size;
    this.meta = this.read(PAGE_HEADER_BYTES, 64);
    if (this.meta.readUInt32LE(0) !== MAGIC || this.meta.readUInt32LE(4) !== FORMAT_VERSION) {
      throw new UnreadableDatabase("it does not start as one of etcd's does");
    }
    this.pageBytes = this.meta.readUInt32LE(8);
  }

  /** The first page of each bucket, by name. A small bucket has its page inline. */
  *buckets(): Generator<[string, Buffer]> {
    for (const [name, header] of this.entries(this.page(pageNumberAt(this.meta, 16)))) {
      const root = pageNumberAt(header, 0);
      yield [name.toString(), root === 0 ? header.subarray(BUCKET_HEADER_BYTES) : this.page(root)];
    }
  }

  *entries(page: Buffer): Generator<[Buffer, Buffer]> {
    const kind = page.readUInt16LE(8);
    if (kind !== BRANCH_PAGE && kind !== LEAF_PAGE) throw new UnreadableDatabase("a page is of the wrong kind");
    for (let index = 0; index < page.readUInt16LE(10); index++) {
      const at = PAGE_HEADER_BYTES + index * ELEMENT_BYTES;
      if (kind === BRANCH_PAGE) {
        yield* this.entries(this.page(pageNumberAt(page, at + 8)));
      } else {
        const name = slice(page, at + page.readUInt32LE(at + 4), page.readUInt32LE(at + 8));
        yield [name, slice(page, at + page.readUInt32LE(at + 4) + name.length, page.readUInt32LE(at + 12))];
      }
    }
  }

  private page(number: number): Buffer {
    const header = this.read(number * this.pageBytes, PAGE_HEADER_BYTES);
    if (pageNumberAt(header, 0) !== number || this.visited.has(number)) {
      throw new UnreadableDatabase(`page ${number} is out of place`);
    }
    this.visited.add(number);
    return this.read(number * this.pageBytes, (1 + header.readUInt32LE(12)) * this.pageBytes);
  }

  private read(position: number, length: number): Buffer {
    if (position + length > this.size) throw new UnreadableDatabase("a page lies past its end");
    const bytes = Buffer.alloc(length);
    fs.readSync(this.descriptor, bytes, 0, length, position);
    return bytes;
  }
}

/** The fields of a protocol buffer that hold bytes. etcd's KeyValue has only those and integers. */
function byteFields(message: Buffer): Map<number, Buffer> {
  const fields = new Map<number, Buffer>();
  let at = 0;
  const varint = (): number => {
    const byte = message.readUInt8(at++);
    return byte < 128 ? byte : byte - 128 + 128 * varint();
  };
  while (at < message.length) {
    const [tag, length] = [varint(), varint()];
    if (tag % 8 === 0) continue;
    fields.set(tag >> 3, slice(message, at, length));
    at += length;
  }
  return fields;
}

/** Oldest first. It reads every page of every bucket, and throws `UnreadableDatabase` at the first that is wrong. */
export function* changesIn(snapshot: string): Generator<Change> {
  const descriptor = fs.openSync(snapshot, "r");
  try {
    const database = new Database(descriptor);
    for (const [bucket, root] of database.buckets()) {
      for (const [revision, message] of database.entries(root)) {
        if (bucket !== "key") continue;
        const fields = byteFields(message);
        const key = fields.get(KEY_FIELD)?.toString() ?? "";
        yield revision.length > REVISION_BYTES ? { key } : { key, value: fields.get(VALUE_FIELD) ?? Buffer.alloc(0) };
      }
    }
  } catch (error) {
    const isOutOfBounds = /^ERR_(OUT_OF_RANGE|BUFFER_OUT_OF_BOUNDS)$/.test((error as { code?: string }).code ?? "");
    throw isOutOfBounds ? new UnreadableDatabase("an entry runs past its end") : error;
  } finally {
    fs.closeSync(descriptor);
  }
}

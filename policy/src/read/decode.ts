import { isUtf8 } from "node:buffer";
import { unescape } from "node:querystring";
import { gunzipSync } from "node:zlib";
import { type LetterparserNode, parse } from "letterparser";
import { LimitExceeded, enforce, limits } from "../core/limits";

function gunzip(bytes: Buffer): Buffer | undefined {
  try {
    return gunzipSync(bytes, { maxOutputLength: limits.decoded.value });
  } catch (error) {
    if ((error as NodeJS.ErrnoException).code === "ERR_BUFFER_TOO_LARGE") throw new LimitExceeded("decoded");
    return undefined;
  }
}

/** The text in some bytes, gzipped or not. Binary data gives nothing. */
function textIn(bytes: Buffer): string | undefined {
  const plain = bytes[0] === 0x1f && bytes[1] === 0x8b ? gunzip(bytes) : bytes;
  // One Latin-1 letter in a comment must not hide a script.
  const isText = plain && (plain[0] === 0x23 || isUtf8(plain));
  return isText ? plain.toString() : undefined;
}

export function decodeBase64(text: string): string | undefined {
  return /[^A-Za-z0-9+/=\s]/.test(text) ? undefined : textIn(Buffer.from(text, "base64"));
}

/** Undoes one layer: base64, with any gzip inside it, or a `data:` URL as Ignition has them. */
export function decodeLayer(text: string): string | undefined {
  const url = /^data:[^,]{0,100},/.exec(text)?.[0];
  if (!url) return text.length < 16 || /\S \S/.test(text) ? undefined : decodeBase64(text);
  const body = unescape(text.slice(url.length));
  return url.includes(";base64") ? decodeBase64(body) : body;
}

/** The parts of a MIME message, or nothing if the text is not one. */
export function mimeParts(text: string): { type: string; text: string }[] | undefined {
  if (!/^(content-type|mime-version|from|merge-type)\b/i.test(text) || !/^content-type:/im.test(text)) return undefined;
  // The parser's time grows with the square of the number of parts.
  enforce("document", text.length);
  enforce("parts", text.match(/^--/gm)?.length ?? 0);
  const partsOf = ({ body, contentType }: LetterparserNode): { type: string; text: string }[] => {
    if (typeof body === "string") return [{ type: contentType.type, text: body }];
    if (body instanceof Uint8Array) return [{ type: contentType.type, text: textIn(Buffer.from(body)) ?? "" }];
    return [body].flat().flatMap(partsOf);
  };
  return partsOf(parse(text));
}

/** Shorter secrets are not masked: that would turn ordinary text into stars, and so give the secret away. */
const MIN_SECRET_LENGTH = 3;

/** What to look for in a log: each line of each secret, as logs are stored in whole lines. */
const maskable = (secrets: string[]): Buffer[] =>
  [...new Set(secrets.flatMap((secret) => secret.split(/\r?\n/)))]
    .filter((line) => line.length >= MIN_SECRET_LENGTH)
    .map((line) => Buffer.from(line));

/** Overwrites secrets with as many stars, so that offsets stay as they are. */
function mask(bytes: Buffer, secrets: Buffer[]): Buffer {
  const starred = Buffer.from(bytes);
  for (const secret of secrets) {
    for (let at = bytes.indexOf(secret); at >= 0; at = bytes.indexOf(secret, at + 1))
      starred.fill('*', at, at + secret.length);
  }
  return starred;
}

/** The length of the longest beginning that ends outside any secret, whatever bytes come next. */
function safeLength(bytes: Buffer, secrets: Buffer[]): number {
  let end = Math.max(0, bytes.length - secrets.reduce((most, { length }) => Math.max(most, length - 1), 0));
  for (let moved = true; moved;) {
    moved = false;
    for (const secret of secrets) {
      const at = bytes.indexOf(secret, Math.max(0, end - secret.length + 1));
      if (at >= 0 && at < end) [end, moved] = [at, true];
    }
  }
  return end;
}

/** The text with stars for its secrets. Unless it `isWhole`, the end in which a secret may have begun is left off. */
export function masked(text: Uint8Array, secrets: string[], isWhole: boolean): Uint8Array {
  const [bytes, lines] = [Buffer.from(text), maskable(secrets)];
  return mask(isWhole ? bytes : bytes.subarray(0, safeLength(bytes, lines)), lines);
}

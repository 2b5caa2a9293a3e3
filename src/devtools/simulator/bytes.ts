/** Logs and files may hold invalid UTF-8, so they are kept as strings of one character per byte. */
export type Bytes = string;

export const toBytes = (text: string): Bytes => Buffer.from(text, 'utf8').toString('latin1');
export const toText = (bytes: Bytes): string => toBuffer(bytes).toString('utf8');
export const toBuffer = (bytes: Bytes): Buffer => Buffer.from(bytes, 'latin1');

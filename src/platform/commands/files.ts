import { readFile } from 'node:fs/promises';
import { buffer } from 'node:stream/consumers';
import { Failure } from './failure';

/* Reads the files that a command is given, with errors that a user can act on. */

export const STDIN = '-';

const CAUSES: Record<string, string> = {
  ENOENT: 'does not exist',
  EISDIR: 'is a folder, not a file',
  EACCES: 'may not be read',
  ERR_ENCODING_INVALID_ENCODED_DATA: 'is not UTF-8; save it as UTF-8',
};

export const fileName = (path: string): string => (path === STDIN ? 'stdin' : path);

export function unreadableFile(path: string, error: unknown): Failure {
  const { code = '', message } = error as NodeJS.ErrnoException;
  return new Failure(`${fileName(path)} ${CAUSES[code] ?? `can't be read: ${message}`}.`);
}

export const readBytes = (path: string): Promise<Buffer> =>
  readFile(path).catch((error: unknown) => {
    throw unreadableFile(path, error);
  });

/** A file's text, the same with or without a BOM and whatever ends its lines. */
export async function readText(path: string): Promise<string> {
  try {
    const bytes = path === STDIN ? await buffer(process.stdin) : await readFile(path);
    return new TextDecoder('utf-8', { fatal: true }).decode(bytes).replace(/\r\n?/g, '\n');
  } catch (error) {
    throw unreadableFile(path, error);
  }
}

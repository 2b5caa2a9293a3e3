import { createPrivateKey, X509Certificate } from 'node:crypto';
import { readFileSync } from 'node:fs';
import { messageOf } from '../logging/log';

/** What is wrong with a URL, in words that follow the setting's name and repeat no secret. */
export class UrlFault extends Error {}

/** PEM texts. Without `ca`, the authorities are those that Node trusts. The server is always verified. */
export interface TlsAccess {
  ca?: string;
  cert?: string;
  key?: string;
  /** The name that the certificate must bear, where that is not the host's. */
  servername?: string;
}

export const TLS_OPTIONS = ['ca', 'cert', 'key', 'servername'];

/** An unknown option that was ignored, such as `sslmode=require`, would leave a connection unencrypted. */
export function checkOptions({ searchParams }: URL, known: string[]): void {
  const unknown = [...searchParams.keys()].find((name) => !known.includes(name));
  if (unknown === undefined) return;
  const which = /^[a-z][a-z_-]{0,29}$/i.test(unknown) ? `the unknown option "${unknown}"` : 'an unknown option';
  throw new UrlFault(`has ${which}; it takes ${known.join(', ')}`);
}

function pemAt({ searchParams }: URL, option: string, check: (pem: string) => unknown): string | undefined {
  const path = searchParams.get(option);
  if (path === null) return undefined;
  if (!path || path.length > 500 || path.includes('-----'))
    throw new UrlFault(`must give the path of a PEM file as its option "${option}"`);
  let pem: string;
  try {
    pem = new TextDecoder().decode(readFileSync(path));
  } catch (error) {
    throw new UrlFault(`names ${option}=${path}, which can't be read (${(error as NodeJS.ErrnoException).code})`);
  }
  try {
    check(pem);
  } catch {
    const wanted = option === 'key' ? 'private key without a passphrase' : 'certificate';
    throw new UrlFault(`names ${option}=${path}, which holds no ${wanted} in PEM form`);
  }
  return pem;
}

export const hasTlsOptions = ({ searchParams }: URL): boolean => TLS_OPTIONS.some((name) => searchParams.has(name));

/** Reads the files that a URL's options name. */
export function tlsAccessOf(url: URL): TlsAccess {
  const certificate = (pem: string) => new X509Certificate(pem);
  const ca = pemAt(url, 'ca', certificate);
  const cert = pemAt(url, 'cert', certificate);
  const key = pemAt(url, 'key', (pem) => createPrivateKey(pem));
  if (!cert !== !key) throw new UrlFault('must have both of the options "cert" and "key", or neither');
  if (cert && key && !certificate(cert).checkPrivateKey(createPrivateKey(key)))
    throw new UrlFault('names a key that does not belong to its cert');
  const given = { ca, cert, key, servername: url.searchParams.get('servername') };
  return Object.fromEntries(Object.entries(given).filter(([, value]) => value));
}

/** mysql2 replaces the codes of these errors, so they can only be recognised by their messages. */
const FAULTS: [RegExp, cause: string, cure: string][] = [
  [
    /self.signed certificate|unable to (verify the first|get (local )?issuer) certificate|certificate signature failure/,
    "the server's certificate is not signed by a trusted authority",
    "Give the authority's certificate as the URL's option ca=PATH.",
  ],
  [
    /does not match certificate's altnames/,
    "the server's certificate is for another name",
    "Connect by a name that it has, or give one as the URL's option servername=NAME.",
  ],
  [
    /alert (certificate (required|expired|unknown|revoked)|unknown ca|bad certificate|decrypt error)/,
    'the server wants a client certificate that it trusts',
    "Give one as the URL's options cert=PATH and key=PATH.",
  ],
  [
    /certificate (has expired|is not yet valid)/,
    "the server's certificate is not valid at this time",
    "Renew it, or set this machine's clock.",
  ],
  [
    /wrong version number|packet length too long|does not support secure connection/,
    'the server does not speak TLS on this port',
    'Switch TLS on there, or correct the port.',
  ],
];

/** Why a TLS connection failed, if waiting won't cure it. */
export function tlsFault(error: unknown): { message: string; cure: string } | null {
  const words = messageOf(error);
  const [pattern, cause, cure] = FAULTS.find(([each]) => each.test(words)) ?? [];
  if (!pattern || !cure) return null;
  // OpenSSL's own errors go on with its source file and line.
  const detail = words.includes(':error:') ? pattern.exec(words)?.[0] : words.trim();
  return { message: `${cause} (${detail})`, cure };
}

/** An error's words, with the cause and the cure where it is one of TLS. */
export function explained(error: unknown): string {
  const fault = tlsFault(error);
  return fault ? `${fault.message}. ${fault.cure}` : messageOf(error);
}

import { execFile } from 'node:child_process';
import { readFileSync } from 'node:fs';
import { mkdir } from 'node:fs/promises';
import { join } from 'node:path';
import { promisify } from 'node:util';

/** A private authority, a stranger, and certificates from them, in a folder with a space in its name. */
export async function makeCertificates(within: string) {
  const folder = join(within, 'our certificates');
  await mkdir(folder);
  const make = (name: string, signer?: string, names?: string) =>
    promisify(execFile)(
      'openssl',
      `req -x509 -newkey ec -pkeyopt ec_paramgen_curve:P-256 -nodes -days 2 -subj /CN=${name} -keyout ${name}.key -out ${name}.crt`
        .concat(signer ? ` -CA ${signer}.crt -CAkey ${signer}.key -addext basicConstraints=CA:FALSE` : '')
        .concat(names ? ` -addext subjectAltName=${names}` : '')
        .split(' '),
      { cwd: folder },
    );
  await Promise.all([make('ca'), make('stranger')]);
  await Promise.all([
    make('by-address', 'ca', 'IP:127.0.0.1,DNS:store.test'),
    make('by-name', 'ca', 'DNS:localhost'),
    make('outside', 'ca', 'IP:127.0.0.2,DNS:hooks.test'),
    make('client', 'ca'),
  ]);
  const path = (file: string) => join(folder, file);
  /** A URL's query, from options such as `ca=ca.crt`. */
  const query = (options: string) => options.replace(/[\w-]+\.(crt|key)/g, (file) => encodeURIComponent(path(file)));
  return { path, query, pem: (file: string) => readFileSync(path(file), 'utf8') };
}

export type Certificates = Awaited<ReturnType<typeof makeCertificates>>;

import { execFileSync } from 'node:child_process';
import { readFile } from 'node:fs/promises';
import { join } from 'node:path';
import { startJenkins } from '../../../test/support/api';
import { temporaryFolder } from '../../../test/support/cleanup';
import { CertificateError } from '../jenkins-error';
import { JenkinsHttp } from './jenkins-http';

async function errorOf(url: string, caCertificate: string | null = null) {
  const http = new JenkinsHttp({ url, username: 'admin', secret: 'token', caCertificate });
  const error = await http.read('', 'mode').catch((thrown) => thrown);
  http.close();
  return [error.kind, error instanceof CertificateError];
}

it('tells a certificate that is not accepted from other failures to connect', async () => {
  const cwd = await temporaryFolder();
  const command = 'req -x509 -newkey ec -pkeyopt ec_paramgen_curve:P-256 -nodes -keyout key -out cert -subj /CN=other';
  execFileSync('openssl', command.split(' '), { cwd, stdio: 'ignore' });
  const [key, cert] = await Promise.all(['key', 'cert'].map((name) => readFile(join(cwd, name), 'utf8')));
  const [secure, plain] = [await startJenkins({ tls: { key, cert } }), await startJenkins()];

  expect({
    selfSigned: await errorOf(secure.url),
    forAnotherName: await errorOf(secure.url, cert),
    withoutTls: await errorOf(plain.url.replace('http:', 'https:')),
  }).toEqual({
    selfSigned: ['unconnected', true],
    forAnotherName: ['unconnected', true],
    withoutTls: ['unconnected', false],
  });
});

import { execFileSync } from 'node:child_process';
import { readFile } from 'node:fs/promises';
import { join } from 'node:path';
import { startJenkins } from '../../../test/support/api';
import { onCleanup, temporaryFolder } from '../../../test/support/cleanup';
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

it("takes a 404 without Jenkins' headers for missing only if Jenkins answers, and it comes again", async () => {
  const jenkins = await startJenkins({ version: '2.414.3' });
  const http = new JenkinsHttp({ url: jenkins.url, username: 'admin', secret: jenkins.token, caCertificate: null });
  onCleanup(() => http.close());
  expect(await http.find('/job/none', 'name')).toBeNull();

  jenkins.faults = { status: 404 };
  await expect(http.find('/job/none', 'name')).rejects.toMatchObject({ status: 404, fromJenkins: false });

  const outageEnd = jenkins.requestCount + 1;
  jenkins.onRequest = () => jenkins.requestCount > outageEnd && (jenkins.faults = {});
  expect(await http.find('/me', 'id')).toMatchObject({ id: 'admin' });
});

import { randomBytes } from 'node:crypto';
import { readFile, writeFile } from 'node:fs/promises';
import { join } from 'node:path';
import { Agent, request } from 'undici';
import { condaProgram } from '../../rig/conda.mjs';
import { freePort } from '../../rig/net.mjs';
import { Sandbox } from '../../rig/sandbox.mjs';

const CERTIFICATE =
  'req -x509 -newkey ec -pkeyopt ec_paramgen_curve:prime256v1 -nodes -keyout key -out cert -subj /CN=test -addext subjectAltName=IP:127.0.0.1';

export { freePort };

const commandOf = (program: string, flags: Record<string, string | number>) => [
  condaProgram('kubernetes', program),
  ...Object.entries(flags).map(([name, value]) => `--${name}=${value}`),
];

/** A real kube-apiserver and etcd on loopback, with RBAC and the default admission plugins, and no other part of a cluster. */
export async function startKubernetes() {
  const sandbox = new Sandbox();
  const { folder } = sandbox;
  const adminToken = randomBytes(16).toString('hex');
  await sandbox.run('openssl', ['openssl', ...CERTIFICATE.split(' ')]);
  await writeFile(join(folder, 'tokens'), `${adminToken},admin,admin,system:masters\n`);
  const [client, peer, port] = await Promise.all([freePort(), freePort(), freePort()]);
  const [etcd, peers, url] = [`http://127.0.0.1:${client}`, `http://127.0.0.1:${peer}`, `https://127.0.0.1:${port}`];
  const ca = await readFile(join(folder, 'cert'), 'utf8');
  const dispatcher = new Agent({ connect: { ca } });

  const stream = (method: string, path: string, body?: object, token = adminToken) =>
    request(url + path, {
      method,
      dispatcher,
      body: body && JSON.stringify(body),
      headers: {
        authorization: `Bearer ${token}`,
        'content-type': method === 'PATCH' ? 'application/merge-patch+json' : 'application/json',
      },
    });

  /** As the cluster's admin, unless `token` is given. Throws the server's own words. */
  async function call(method: string, path: string, body?: object, token?: string) {
    const answer = await stream(method, path, body, token);
    const text = await answer.body.text();
    if (answer.statusCode >= 300) throw Object.assign(new Error(text), { status: answer.statusCode });
    return text.startsWith('{') ? JSON.parse(text) : text;
  }

  const etcdCommand = commandOf('etcd', {
    'data-dir': 'etcd',
    'listen-client-urls': etcd,
    'advertise-client-urls': etcd,
    'listen-peer-urls': peers,
    'initial-advertise-peer-urls': peers,
    'initial-cluster': `default=${peers}`,
  });
  const serverCommand = commandOf('kube-apiserver', {
    'etcd-servers': etcd,
    'bind-address': '127.0.0.1',
    'advertise-address': '127.0.0.1',
    'endpoint-reconciler-type': 'none',
    'secure-port': port,
    'tls-cert-file': 'cert',
    'tls-private-key-file': 'key',
    'token-auth-file': 'tokens',
    'authorization-mode': 'RBAC',
    'service-account-issuer': url,
    'service-account-key-file': 'cert',
    'service-account-signing-key-file': 'key',
    'service-cluster-ip-range': '10.96.0.0/16',
  });
  const stop = () => Promise.all([dispatcher.destroy(), sandbox.close()]);
  try {
    sandbox.spawn('etcd', etcdCommand);
    await sandbox.startServer('kube-apiserver', serverCommand, () => call('GET', '/readyz'));
  } catch (cause) {
    await stop();
    throw new Error('Kubernetes did not start; "sh scripts/setup-conda.sh" installs it', { cause });
  }

  return {
    url,
    port,
    call,
    stream,
    stop,

    /** With the service account that the controller manager would add. */
    async addNamespace(name: string, labels: Record<string, string> = {}) {
      await call('POST', '/api/v1/namespaces', { metadata: { name, labels } });
      await call('POST', `/api/v1/namespaces/${name}/serviceaccounts`, { metadata: { name: 'default' } });
    },

    async tokenOf(namespace: string, account: string): Promise<string> {
      const path = `/api/v1/namespaces/${namespace}/serviceaccounts/${account}/token`;
      return (await call('POST', path, { spec: {} })).status.token;
    },

    /** The path of a new kubeconfig. */
    async kubeconfig(token = adminToken, server = url) {
      const file = join(folder, `kubeconfig-${randomBytes(4).toString('hex')}`);
      const config = {
        apiVersion: 'v1',
        kind: 'Config',
        clusters: [{ name: 'test', cluster: { server, 'certificate-authority': join(folder, 'cert') } }],
        users: [{ name: 'test', user: { token } }],
        contexts: [{ name: 'test', context: { cluster: 'test', user: 'test' } }],
        'current-context': 'test',
      };
      await writeFile(file, JSON.stringify(config), { mode: 0o600 });
      return file;
    },
  };
}

export type Kubernetes = Awaited<ReturnType<typeof startKubernetes>>;

import { randomBytes } from 'node:crypto';
import { mkdtemp, rm } from 'node:fs/promises';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import type { JenkinsAccess } from '../../jenkins/client/jenkins-http';
import { type Environment, presentValues, Settings, StartError } from '../../platform/config/settings';
import { completeEnvironment } from '../../platform/embedded/complete-environment';
import { Log } from '../../platform/logging/log';
import { startServer } from '../../start-server';
import { demoClient } from './demo-client';
import { DemoTour } from './demo-tour';
import { DemoModule, type Simulators } from './demo.module';
import { addHistory } from './history';

function realJenkins({
  JENKINS_URL: url,
  JENKINS_USER: username,
  JENKINS_TOKEN: secret,
}: Environment): JenkinsAccess | undefined {
  if (!url) return undefined;
  if (!username || !secret) throw new StartError('JENKINS_URL needs JENKINS_USER and JENKINS_TOKEN beside it.');
  return { url, username, secret, caCertificate: null };
}

function printWelcome(url: string, token: string): void {
  console.log(`
Dashboard   ${url}/#token=${token}
Swagger UI  ${url}/docs
Token       ${token}

Kill a controller on the dashboard and watch its builds move. Or start one:
  curl ${url}/api/v1/builds -H 'Authorization: Bearer ${token}' -H 'Content-Type: application/json' -d '{"job": "hello", "parameters": {"WHO": "you"}}'

Ctrl-C stops everything and removes the data.
`);
}

/** Runs `jsched demo` until `stopping`, on private stores in a temporary folder, whatever the environment names. */
export async function runDemo(stopping: Promise<void>): Promise<void> {
  const given = presentValues(process.env);
  const real = realJenkins(given);
  const undo: (() => Promise<void>)[] = [];
  try {
    console.log('Starting a private MariaDB and Redis, and the scheduler.');
    const folder = await mkdtemp(join(tmpdir(), 'jsched-demo-'));
    undo.push(() => rm(folder, { recursive: true, force: true }));
    const token = randomBytes(12).toString('hex');
    const stores = await completeEnvironment({
      PORT: given['PORT'] ?? '0',
      JSCHED_DATA_DIR: folder,
      JSCHED_ADMIN_TOKEN: token,
      JSCHED_CALLBACK_ALLOW: '127.0.0.1/32',
    });
    undo.push(() => stores.stop());
    const simulators: Simulators = new Map();
    const server = await startServer(new Settings(stores.environment, true), new Log('error'), [
      DemoModule.with(simulators),
    ]);
    const tour = new DemoTour(demoClient(server.url, token), simulators);
    const touring = tour.run(real, () => addHistory(server.app));
    undo.push(async () => {
      await server.stop();
      // Without its scheduler, a tour that is under way fails at its next call.
      await Promise.allSettled([tour.close(), touring]);
      await tour.close();
    });
    if (await Promise.race([touring.then(() => true), stopping])) printWelcome(server.url, token);
    await stopping;
  } finally {
    for (const step of undo.reverse()) await step();
  }
}

import { cp, writeFile } from 'node:fs/promises';
import { join } from 'node:path';
import { temporaryFolder } from '../support/cleanup';
import { read, ROOT, run, tool } from './tools';

export const SECRETS = {
  MYSQL_PASSWORD: 'a'.repeat(64),
  JSCHED_ADMIN_TOKEN: 'b'.repeat(64),
  JSCHED_SECRET_KEY: 'c'.repeat(64),
};

/** The services as Compose understands them, with docker/.env.example filled in, and saved as on Windows. */
export async function composeServices(values: Record<string, string> = SECRETS) {
  const root = await temporaryFolder();
  await cp(join(ROOT, 'docker'), join(root, 'docker'), { recursive: true });
  const lines = [read('docker/.env.example'), ...Object.entries(values).map((pair) => pair.join('=')), ''];
  await writeFile(join(root, 'docker/.env'), `\uFEFF${lines.join('\n').replaceAll('\n', '\r\n')}`);
  const words = ['-f', 'docker/compose.yaml', 'config', '--format', 'json'];
  const printed = await run(tool('docker-compose'), words, { cwd: root, env: { HOME: root } });
  // What it prints is a compose file again, in which a dollar is doubled.
  return JSON.parse(printed.replaceAll('$$', '$').replaceAll(root, ROOT)).services;
}

import { once } from 'node:events';
import { readFile, realpath, writeFile } from 'node:fs/promises';
import { connect } from 'node:net';
import { join } from 'node:path';
import type { Environment } from '../config/settings';

const FILE = 'servers.json';

/** Lets other commands find the private servers, whose sockets change at each start. */
export async function noteServers(folder: string, { DATABASE_URL, REDIS_URL }: Environment): Promise<void> {
  const note = { folder: await realpath(folder), DATABASE_URL, REDIS_URL };
  await writeFile(join(folder, FILE), JSON.stringify(note), { mode: 0o600 });
}

/** The private servers' two URLs, if they run. The file in a copied data folder names the original's servers, and is ignored. */
export async function runningServers(folder: string): Promise<Environment> {
  try {
    const { folder: owner, ...urls } = JSON.parse(await readFile(join(folder, FILE), 'utf8')) as Record<string, string>;
    if (owner !== (await realpath(folder))) return {};
    const probe = connect(new URL(urls['REDIS_URL'] ?? '').searchParams.get('socket') ?? '');
    await once(probe, 'connect').finally(() => probe.destroy());
    return urls;
  } catch {
    return {};
  }
}

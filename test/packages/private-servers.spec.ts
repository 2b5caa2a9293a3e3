import { once } from 'node:events';
import { existsSync } from 'node:fs';
import { cp, mkdir, readdir, readFile, readlink, symlink, writeFile } from 'node:fs/promises';
import { join } from 'node:path';
import { completeEnvironment } from '../../src/platform/embedded/complete-environment';
import { lockDataFolder } from '../../src/platform/embedded/data-folder-lock';
import { findPrograms } from '../../src/platform/embedded/programs';
import { Cli } from '../cli/jsched';
import { onCleanup, temporaryFolder } from '../support/cleanup';
import { connectTo } from '../support/stores';
import { until } from '../support/until';
import { processesIn } from './user';

async function held(folder: string) {
  const holder = await lockDataFolder(folder);
  onCleanup(() => holder.release());
  return holder;
}

const newCli = async (environment: Record<string, string>) =>
  (await Cli.of({ url: '', token: '' })).with({ PATH: process.env.PATH, PORT: '0', ...environment });

describe('the private servers', () => {
  it('are taken over when they outlived their jsched, and started again when they die', async () => {
    const cli = await newCli({});
    const folder = join(cli.folder, '.jsched');
    // As after a first start that was interrupted.
    await cli.write({ '.jsched/secret-key': '', '.jsched/mariadb.newAbc123/ibdata1': '' });
    const { child, printed } = cli.start('serve');
    await until(() => printed.stdout.includes('"listening"'), 90_000);
    const sockets = await readlink(join(folder, 'running'));
    const before = await processesIn(sockets);
    const shells = before.filter(({ program }) => program === 'sh');
    const orphans = before.filter(({ program }) => program !== 'sh');
    onCleanup(async () => (await processesIn(sockets)).forEach(({ pid }) => process.kill(pid, 'SIGKILL')));
    child.kill('SIGSTOP');
    for (const signal of ['SIGSTOP', 'SIGKILL']) for (const { pid } of shells) process.kill(pid, signal);
    child.kill('SIGKILL');
    await once(child, 'exit');
    await until(async () => (await processesIn(sockets)).length === 2);
    expect(await processesIn(sockets)).toEqual(orphans);

    const stores = await completeEnvironment({ JSCHED_DATA_DIR: folder });
    onCleanup(() => stores.stop());
    await until(async () => (await processesIn(sockets)).length === 0);
    expect(existsSync(sockets)).toBe(false);
    expect((await readdir(folder)).filter((name) => name.includes('.new'))).toEqual([]);
    expect(existsSync(join(folder, 'artifacts'))).toBe(true);
    expect(await readFile(join(folder, 'secret-key'), 'utf8')).toBe(`${stores.environment.JSCHED_SECRET_KEY}\n`);

    const servers = async () =>
      (await processesIn(await readlink(join(folder, 'running')))).filter(({ program }) => program !== 'sh');
    const killed = (await servers()).map(({ pid }) => pid);
    for (const pid of killed) process.kill(pid, 'SIGKILL');
    await until(async () => (await servers()).filter(({ pid }) => !killed.includes(pid)).length === 2);
    const connection = await until(() => connectTo(stores.environment.DATABASE_URL));
    expect((await connection.query('SELECT name FROM tenants'))[0]).toEqual([{ name: 'default' }]);
  });

  it('are named when they are missing, with the line that installs them here', async () => {
    const bin = await temporaryFolder();
    const find = () => findPrograms(['mariadbd', 'mariadb-install-db', 'redis-server'], ['', bin]);
    await writeFile(join(bin, 'mariadbd'), '');
    expect(find).toThrow(/DATABASE_URL and REDIS_URL.* but mariadb-install-db, redis-server can't be found.*Redis\.$/);
    await writeFile(join(bin, 'brew'), '');
    expect(find).toThrow(/:\n\n {2}brew install mariadb redis$/);
  });

  it("say what is wrong with a folder that they can't use", async () => {
    const file = join(await temporaryFolder(), 'file');
    await writeFile(file, '');
    await expect(completeEnvironment({ JSCHED_DATA_DIR: file })).rejects.toThrow(/^JSCHED_DATA_DIR must be a folder/);
    const cli = await newCli({ TMPDIR: `/tmp/${'long'.repeat(20)}` });
    await cli.expectFailure('serve', 1, 'TMPDIR is too long');
  });
});

describe('a data folder', () => {
  it('has one holder at a time, by whatever path it is reached', async () => {
    const parent = await temporaryFolder();
    const [folder, alias] = [join(parent, 'data'), join(parent, 'alias')];
    await Promise.all([mkdir(folder), symlink(folder, alias)]);
    const claims = await Promise.allSettled([held(folder), held(alias), held(folder)]);
    const refusals = claims.flatMap((it) => (it.status === 'rejected' ? [it.reason.message] : []));
    expect(refusals).toEqual(Array(2).fill(expect.stringContaining('is in use by another jsched')));
  });

  it('can be copied while it is held, and the copy leaves the original alone', async () => {
    const [folder, copy] = await Promise.all([temporaryFolder(), temporaryFolder()]);
    await held(folder);
    await cp(folder, copy, { recursive: true });
    await held(copy);
    await expect(held(folder)).rejects.toThrow('is in use by another jsched');
  });
});

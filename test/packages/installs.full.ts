import { existsSync } from 'node:fs';
import { readFile, writeFile } from 'node:fs/promises';
import { join } from 'node:path';
import { pathToFileURL } from 'node:url';
import { link, visit } from '../browser/browser';
import { copyCheckout, npm } from './checkout';
import { expectLasting } from './journey';
import { MANIFEST, read, run } from './tools';
import { publicFolder, User } from './user';

jest.setTimeout(1_800_000);

/** Every package that was installed is of a version in the lock file, and none is for development. */
async function expectLocked(installed: string) {
  const locked = JSON.parse(read('package-lock.json')).packages;
  const files = await run('find', ['.', '-name', 'package.json'], { cwd: installed });
  const folders = files.match(/(?<=^\.\/)(.*\/)?node_modules\/(@[^/]+\/)?[^/]+(?=\/package\.json$)/gm);
  expect(folders).toContain('node_modules/fastify');
  for (const folder of folders) {
    const { version } = JSON.parse(await readFile(join(installed, folder, 'package.json'), 'utf8'));
    expect([folder, version, locked[folder]?.dev]).toEqual([folder, locked[folder]?.version, undefined]);
  }
}

async function expectInstalled(installed: string, bin: string) {
  await expectLocked(installed);
  const user = await User.withPrograms(bin);
  await expectLasting(user);
  const page = await visit(await user.serve(), '/builds');
  await link(page, 'hello #1').waitFor();
}

describe('npm installs', () => {
  it('the tarball of a fresh clone, with no registry, into a folder and globally', async () => {
    const [checkout, project, prefix] = await Promise.all([copyCheckout(), publicFolder(), publicFolder()]);
    await npm(checkout, 'ci');
    expect(existsSync(join(checkout, 'dist'))).toBe(false);
    const tarball = join(checkout, (await npm(checkout, 'pack', '--silent')).trim());
    const offline = ['--offline', '--no-audit', '--cache', await publicFolder()];

    await npm(prefix, 'install', '--global', '--prefix', prefix, ...offline, tarball);
    const user = await User.withPrograms(join(prefix, 'bin'));
    expect(await user.run('jsched', ['--version'])).toBe(`${MANIFEST.version}\n`);

    await writeFile(join(project, 'package.json'), '{}');
    await npm(project, 'install', ...offline, tarball);
    await expectInstalled(join(project, 'node_modules', MANIFEST.name), join(project, 'node_modules/.bin'));
  });

  it('a git URL', async () => {
    const [checkout, project] = await Promise.all([copyCheckout(), publicFolder()]);
    const author = ['-c', 'user.name=Test', '-c', 'user.email=test@example.com', '-c', 'commit.gpgSign=false'];
    for (const words of [['init'], ['add', '--all'], [...author, 'commit', '--message', 'All']])
      await run('git', words, { cwd: checkout });
    await writeFile(join(project, 'package.json'), '{}');
    await npm(project, 'install', '--no-audit', `git+${pathToFileURL(checkout).href}`);
    await expectInstalled(join(project, 'node_modules', MANIFEST.name), join(project, 'node_modules/.bin'));
  });
});

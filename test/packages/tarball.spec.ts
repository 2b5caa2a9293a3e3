import { existsSync } from 'node:fs';
import { mkdir, symlink, writeFile } from 'node:fs/promises';
import { dirname, join } from 'node:path';
import { copyCheckout, npm } from './checkout';
import { expectLasting } from './journey';
import { MANIFEST, read, ROOT, run } from './tools';
import { publicFolder, User } from './user';

/** The packages that the lock file has for production. Hard links take a tenth of the time, where they are possible. */
async function addDependencies(folder: string) {
  const locked = Object.entries<{ dev?: true; devOptional?: true }>(JSON.parse(read('package-lock.json')).packages);
  const paths = locked
    .filter(([path, { dev, devOptional }]) => path && !dev && !devOptional && !path.includes('/node_modules/'))
    .map(([path]) => path)
    .filter((path) => existsSync(join(ROOT, path)));
  const parents = [...new Set(paths.map((path) => dirname(path)))];
  for (const parent of parents) await mkdir(join(folder, parent), { recursive: true });
  for (const parent of parents) {
    const words = [...paths.filter((path) => dirname(path) === parent), join(folder, parent)];
    await run('cp', ['-Rl', ...words], { cwd: ROOT }).catch(() => run('cp', ['-Rf', ...words], { cwd: ROOT }));
  }
}

// npm packs what is built already, and the dependencies are put in by hand. installs.full.ts leaves all to npm.
describe('the tarball', () => {
  it("gives a user who isn't root a jsched whose data survives a kill -9 and a restart", async () => {
    const [checkout, prefix] = await Promise.all([copyCheckout('dist'), publicFolder()]);
    await writeFile(join(checkout, 'package.json'), JSON.stringify({ ...MANIFEST, scripts: {} }));
    for (const secret of ['.env', 'docker/.env']) await writeFile(join(checkout, secret), 'JSCHED_SECRET_KEY=secret');
    const [{ filename, files }] = JSON.parse(await npm(checkout, 'pack', '--json'));
    const paths = files.map(({ path }) => path);
    expect(paths).toEqual(expect.arrayContaining(['.env.example', 'deploy/systemd/jsched.service']));
    expect(paths.filter((path) => /(^|\/)\.env$|\.(map|ts|tsbuildinfo|png)$/.test(path))).toEqual([]);

    await run('tar', ['-xzf', join(checkout, filename)], { cwd: prefix });
    await addDependencies(join(prefix, 'package'));
    await run('chmod', ['+x', join(prefix, 'package', MANIFEST.bin.jsched)]);
    await symlink(join('package', MANIFEST.bin.jsched), join(prefix, 'jsched'));
    await expectLasting(await User.withPrograms(prefix));
  }, 240_000);

  // dependency-cruiser can't read `"bundleDependencies": true`.
  it('bundles every dependency, as npm would choose the versions of any other', () => {
    expect(MANIFEST.bundleDependencies).toEqual(Object.keys(MANIFEST.dependencies));
  });

  it.each([
    ['pack', true],
    ['install', false],
    ['ci', false],
  ])('is built by npm %s in a checkout: %s', async (command, builds) => {
    const folder = await publicFolder();
    const [about, scripts] = [
      { name: 'probe', version: '1.0.0' },
      { ...MANIFEST.scripts, build: 'touch built' },
    ];
    await mkdir(join(folder, 'scripts'));
    await writeFile(join(folder, 'scripts/prepare.js'), read('scripts/prepare.js'));
    await writeFile(join(folder, 'package.json'), JSON.stringify({ ...about, scripts }));
    await writeFile(join(folder, 'package-lock.json'), JSON.stringify({ lockfileVersion: 3, packages: { '': about } }));
    await npm(folder, command, '--offline', '--no-audit');
    expect(existsSync(join(folder, 'built'))).toBe(builds);
  });
});

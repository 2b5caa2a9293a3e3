import { cp, writeFile } from 'node:fs/promises';
import { join } from 'node:path';
import { Api } from '../support/api';
import { temporaryFolder } from '../support/cleanup';
import { freestyle } from '../support/job-xml';
import { freePort } from '../support/kubernetes';
import { ADMIN_TOKEN, startScheduler } from '../support/scheduler';
import { until } from '../support/until';
import { copyCheckout, npmEnvironment } from './checkout';
import { expectLasting } from './journey';
import { start } from './start';
import { instructionsOf, read, ROOT, run } from './tools';
import { publicFolder, User } from './user';

jest.setTimeout(1_800_000);

const COPY = { recursive: true, verbatimSymlinks: true };

describe("the scheduler's Dockerfile", () => {
  it('makes a jsched that works, when its steps are carried out in a folder', async () => {
    const [checkout, app, root] = await Promise.all([copyCheckout(), temporaryFolder(), publicFolder()]);
    await run('chmod', ['-R', 'go=', checkout]);
    const context = read('docker/Dockerfile.dockerignore').match(/(?<=^!).*/gm);
    for (const { verb, rest } of instructionsOf('docker/Dockerfile')) {
      if (verb === 'RUN') await run('sh', ['-c', rest], { cwd: app, env: npmEnvironment() });
      if (verb !== 'COPY') continue;
      const words = rest.split(' ').filter((word) => !word.startsWith('--'));
      const target = words.pop();
      if (rest.includes('--from=build')) await cp(words[0].replace('/app', app), join(root, target), COPY);
      else for (const path of words[0] === '.' ? context : words) await cp(join(checkout, path), join(app, path), COPY);
    }
    await expectLasting(await User.withPrograms(join(root, 'usr/local/bin')));
  });
});

describe('the balancer', () => {
  it('serves from either scheduler while the other is away', async () => {
    const { environment, ...first } = await startScheduler();
    const [port, secondPort, folder] = await Promise.all([freePort(), freePort(), temporaryFolder()]);
    const PATH = `${process.env.PATH}:/usr/sbin`;
    await run('haproxy', ['-c', '-f', join(ROOT, 'docker/haproxy.cfg')], { env: { PATH } });
    const local = read('docker/haproxy.cfg')
      .replace('bind :3000', `bind 127.0.0.1:${port}`)
      .replace(/^resolvers docker\n( .*\n)+| resolvers docker.*/gm, '')
      .replace('scheduler-1:3000', new URL(first.url).host)
      .replace('scheduler-2:3000', `127.0.0.1:${secondPort}`);
    await writeFile(join(folder, 'haproxy.cfg'), local);
    const { printed } = start('haproxy', ['-db', '-f', join(folder, 'haproxy.cfg')], { PATH });
    const api = new Api(`http://127.0.0.1:${port}`, ADMIN_TOKEN);
    await until(() => api.saveJob('job', freestyle('true')));
    const expectAccepting = async () => {
      for (let count = 0; count < 10; count++) await api.submit('job');
    };

    await expectAccepting();
    await until(() => printed.all.includes('scheduler-2 is DOWN'));
    await startScheduler({ ...environment, PORT: String(secondPort) });
    await until(() => printed.all.includes('scheduler-2 is UP'));
    await first.stop();
    await expectAccepting();
  });
});

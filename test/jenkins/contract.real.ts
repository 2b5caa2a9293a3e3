import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { onCleanup } from '../support/cleanup';
import { RealJenkins } from './real-jenkins';

const HOUR_MS = 3_600_000;

it(
  'the contract tests, and the comparison of /jenkins, pass on real controllers',
  async () => {
    const first = await RealJenkins.start();
    const second = await RealJenkins.start({ token: first.token });
    const env = {
      ...process.env,
      JENKINS_URL: first.url,
      JENKINS_URL_2: second.url,
      JENKINS_USER: 'admin',
      JENKINS_TOKEN: first.token,
      JENKINS_PASSWORD: first.password,
      JENKINS_GIT: '1',
    };
    const words = [require.resolve('jest/bin/jest'), '--runInBand', 'test/contract', 'test/jenkins-api/compared'];
    const tests = spawn(process.execPath, words, { env, stdio: 'inherit' });
    onCleanup(() => tests.kill());
    expect(await once(tests, 'exit')).toEqual([0, null]);
  },
  HOUR_MS,
);

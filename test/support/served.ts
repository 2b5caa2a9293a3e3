import { Instance } from '../../rig/instance.mjs';
import { Api } from './api';
import { newSandbox } from './cleanup';
import { ADMIN_TOKEN } from './scheduler';
import { until } from './until';

// Starting processes takes long on a busy machine.
jest.setTimeout(120_000);

/** `jsched serve` as a process of its own. */
export async function serve(env: Record<string, string>) {
  const sandbox = newSandbox();
  const instance = new Instance(sandbox, { env });
  await instance.start();
  const child = instance.process;
  const logged = (message: string) => instance.logged(message);
  const exited = child.exited.then((code: number) => ({
    code,
    get stdout() {
      return instance.printed('stdout');
    },
    get stderr() {
      return instance.printed('stderr');
    },
  }));
  /** The API once it has begun to listen for the `nth` time. */
  const listening = async (nth: number) => {
    const { url } = await Promise.race([until(() => logged('listening')[nth - 1], 60_000), sandbox.failure]);
    return new Api(url, ADMIN_TOKEN);
  };
  const stop = () => child.end('SIGTERM').then(() => exited);
  return Object.assign(new Api(instance.url, ADMIN_TOKEN), { child, exited, logged, listening, stop });
}

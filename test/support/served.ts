import { Cli } from '../cli/jsched';
import { Api } from './api';
import { ADMIN_TOKEN } from './scheduler';
import { until } from './until';

/** `jsched serve` as a process of its own. */
export async function serve(environment: Record<string, string>) {
  const cli = (await Cli.of({ url: '', token: '' })).with({ PATH: process.env.PATH, ...environment });
  const { child, printed, ended: exited } = cli.start('serve');
  const logged = (message: string) =>
    printed.stdout
      .split('\n')
      .slice(0, -1)
      .filter((line) => line.includes(`"msg":"${message}"`))
      .map((line) => JSON.parse(line));
  /** The API once it has begun to listen for the `nth` time. */
  const listening = async (nth: number) => {
    await until(() => logged('listening').length >= nth || child.exitCode !== null, 60_000);
    if (child.exitCode !== null) throw new Error(`jsched serve exited: ${(await exited).stderr}`);
    return new Api(logged('listening')[nth - 1].url, ADMIN_TOKEN);
  };
  const stop = () => {
    child.kill();
    return exited;
  };
  return Object.assign(await listening(1), { child, exited, logged, listening, stop });
}

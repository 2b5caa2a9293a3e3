import { Command, CommandRunner, Option } from 'nest-commander';
import { Failure } from '../../../platform/commands/failure';
import { stopRequested } from '../../signals';

const count = (name: string, most: number) => (text: string) => {
  if (!/^\d+$/.test(text) || Number(text) > most) throw new Failure(`${name} must be a whole number from 0 to ${most}`);
  return Number(text);
};

interface Flags {
  port: number;
  host: string;
  token?: string;
  executors: number;
  home?: string;
  jenkinsVersion?: string;
  label?: string[];
  hookUrl?: string;
  hookToken?: string;
  hookName?: string;
  tool?: Record<string, string[]>;
}

function hookOf({ hookUrl: url, hookToken: token, hookName: name, tool: tools }: Flags) {
  if (url && token) return { url, token, name, tools, log: (line: string) => console.log(`Hook: ${line}`) };
  if (url || token || name || tools) throw new Failure('The hook needs both --hook-url and --hook-token');
  return undefined;
}

@Command({ name: 'simulate', description: 'Run one simulated Jenkins, with the user admin. It runs no code.' })
export class SimulateCommand extends CommandRunner {
  async run(_: string[], flags: Flags): Promise<void> {
    const { port, host, token, executors, home, label: labels, jenkinsVersion: version } = flags;
    const options = { port, host, token, executors, home, labels, version, hook: hookOf(flags) };
    const stopping = stopRequested();
    const { SimulatedJenkins } = await import('../../../devtools/simulator/index.js');
    const jenkins = await SimulatedJenkins.start(options).catch((error: NodeJS.ErrnoException) => {
      throw error.syscall ? new Failure(`The simulator can't start: ${error.message}`) : error;
    });
    console.log(`Simulated Jenkins at ${jenkins.url}, user admin, token ${jenkins.token}`);
    await stopping;
    await jenkins.close();
  }

  @Option({ flags: '--port <port>', description: 'the port; 0 takes a free one', defaultValue: 8080 })
  port(text: string): number {
    return count('--port', 65_535)(text);
  }

  @Option({ flags: '--host <address>', description: 'the address to listen on', defaultValue: '127.0.0.1' })
  host(text: string): string {
    return text;
  }

  @Option({ flags: '--token <token>', description: "admin's API token (default: a random one)" })
  token(text: string): string {
    return text;
  }

  @Option({ flags: '--executors <count>', description: 'builds at once', defaultValue: 2 })
  executors(text: string): number {
    return count('--executors', 1000)(text);
  }

  @Option({ flags: '--home <folder>', description: 'keeps jobs and builds across restarts, as JENKINS_HOME does' })
  home(text: string): string {
    return text;
  }

  @Option({
    flags: '--jenkins-version <version>',
    description: 'the Jenkins to play, such as 2.414.3 (default: the newest)',
  })
  jenkinsVersion(text: string): string {
    if (!/^\d+(\.\d+)+$/.test(text)) throw new Failure('--jenkins-version must be a version, such as 2.414.3');
    return text;
  }

  @Option({ flags: '--label <label>', description: 'a label of its node; may be repeated' })
  label(text: string, earlier: string[] = []): string[] {
    return [...earlier, text];
  }

  @Option({ flags: '--hook-url <url>', description: 'plays the hook, and registers with the scheduler there' })
  hookUrl(text: string): string {
    if (!/^https?:\/\//i.test(text) || !URL.canParse(text))
      throw new Failure('--hook-url must be an http or https URL');
    return text;
  }

  @Option({ flags: '--hook-token <token>', description: "the hook's enrolment token" })
  hookToken(text: string): string {
    return text;
  }

  @Option({ flags: '--hook-name <name>', description: "the name that the hook asks for (default: the host's)" })
  hookName(text: string): string {
    return text;
  }

  @Option({
    flags: '--tool <name=version>',
    description: 'a tool that the hook reports, such as jdk=17; may be repeated',
  })
  tool(text: string, earlier: Record<string, string[]> = {}): Record<string, string[]> {
    const [, name, version] = /^([^=]+)=(.+)$/.exec(text) ?? [];
    if (!name || !version) throw new Failure('--tool must be a name and a version, such as jdk=17');
    return { ...earlier, [name]: [...(Object.hasOwn(earlier, name) ? (earlier[name] ?? []) : []), version] };
  }
}

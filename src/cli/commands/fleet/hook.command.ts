import { Command } from 'nest-commander';
import { hookScript } from '../../../jenkins/client/groovy-files';
import { Failure } from '../../../platform/commands/failure';
import { SingleCommand } from '../../base-commands';
import { fitsHeader, parseSchedulerUrl } from '../../client/connection';
import { type Flags, fromEnvironment } from '../../flags/flags';
import { Output } from '../../terminal/output';

interface HookOptions {
  url?: string;
  tokenEnv?: string;
  tokenFile?: string;
  name?: string;
  controllerUrl?: string;
  user?: string;
}

function filled(text: string, flag: string): string {
  if (!text.trim()) throw new Failure(`${flag} is empty.`);
  return text.trim();
}

function token(variable: string, flag: string): string {
  const value = fromEnvironment(variable, flag).trim();
  if (!fitsHeader(value)) throw new Failure(`The variable that ${flag} names holds no token. Copy it again.`);
  return value;
}

function jenkinsAt(text: string, flag: string): string {
  const url = URL.canParse(text) ? new URL(text) : null;
  if (!url || !/^https?:$/.test(url.protocol) || url.username || url.password || url.search || url.hash)
    throw new Failure(`${flag} must be Jenkins' own address, such as https://ci-1.example.com, with no user or query.`);
  return text.trim();
}

const FLAGS: Flags = {
  '--url <url>': { about: 'the scheduler, as the controller reaches it (default: JSCHED_URL)', parse: filled },
  '--token-env <variable>': { about: 'the variable here that holds an enrolment token for the file', parse: token },
  '--token-file <path>': { about: 'in its place, a file on the controller that holds the token', parse: filled },
  '--name <name>': { about: "the controller's name (default: its host name)", parse: filled },
  '--controller-url <url>': {
    about: "the controller, as the scheduler reaches it (default: Jenkins' own URL)",
    parse: jenkinsAt,
  },
  '--user <name>': { about: 'the Jenkins user that the scheduler acts as (default: jsched)', parse: filled },
};

const NOTES = `It needs neither a scheduler nor JSCHED_TOKEN, and puts no token in the file but that of --token-env.
Make one with: jsched tokens create hook --role enrolment   (it admits one controller, or as many as --controllers says)
On the controller these variables win over the file: JSCHED_URL, JSCHED_ENROLMENT_TOKEN, JSCHED_ENROLMENT_TOKEN_FILE,
JSCHED_CONTROLLER_NAME, JSCHED_CONTROLLER_URL and JSCHED_JENKINS_USER.`;

const isLoopback = (url: string) => /^(localhost|127\.[\d.]+|\[::1\])$/.test(new URL(url).hostname);

function remarksOn(url: string | undefined, { tokenEnv, tokenFile }: HookOptions): string[] {
  const remarks = [
    !url && 'The file names no scheduler. Add --url, or set JSCHED_URL on the controller.',
    url && isLoopback(url) && `Only a controller on the scheduler's own machine reaches ${url}. For others, add --url.`,
    !(tokenEnv ?? tokenFile) &&
      'The file holds no token. Add --token-env or --token-file, or set JSCHED_ENROLMENT_TOKEN on the controller.',
    tokenEnv &&
      tokenEnv === process.env.JSCHED_TOKEN?.trim() &&
      'The file holds your own JSCHED_TOKEN, which builds on the controller can read. It should be an enrolment token.',
  ];
  return remarks.flatMap((remark) => remark || []);
}

@Command({ name: 'hook', description: 'Print the Groovy file by which a controller joins the fleet' })
export class HookCommand extends SingleCommand<HookOptions> {
  protected readonly usage = {
    flags: FLAGS,
    notes: NOTES,
    examples: [
      'hook --url https://jsched.example.com --token-file /run/secrets/jsched > init.groovy.d/jsched.groovy',
      'hook --token-env ENROLMENT_TOKEN --name linux-1 > init.groovy.d/jsched.groovy',
    ],
  };

  constructor(private readonly output: Output) {
    super();
  }

  async run(): Promise<void> {
    const { flags } = this;
    if (flags.tokenEnv && flags.tokenFile) throw new Failure('Give either --token-env or --token-file.');
    const given = flags.url ?? process.env.JSCHED_URL?.trim();
    const url = given ? parseSchedulerUrl(given, flags.url ? '--url' : 'JSCHED_URL') : undefined;
    const script = hookScript({
      JSCHED_URL: url,
      JSCHED_ENROLMENT_TOKEN: flags.tokenEnv,
      JSCHED_ENROLMENT_TOKEN_FILE: flags.tokenFile,
      JSCHED_CONTROLLER_NAME: flags.name,
      JSCHED_CONTROLLER_URL: flags.controllerUrl,
      JSCHED_JENKINS_USER: flags.user,
    });
    for (const remark of remarksOn(url, flags)) this.output.note(remark);
    if (this.output.json) this.output.result({ script });
    else await this.output.bytes(script);
  }
}

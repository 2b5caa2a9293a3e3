import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { Injectable, type OnApplicationBootstrap } from '@nestjs/common';
import { type CommandRunner, InjectCommander } from 'nest-commander';
import { EXIT } from '../platform/commands/failure';
import { OPERATION_EXIT, RESULT_EXIT } from './result-codes';

export type Commander = Parameters<CommandRunner['setCommand']>[0];

const codesText = (codes: Record<string, number>) =>
  Object.entries(codes)
    .map(([status, code]) => `${code} ${status}`)
    .join(', ');

export const RESULT_CODES = codesText(RESULT_EXIT);
export const OPERATION_CODES = codesText(OPERATION_EXIT);

const HELP = `
Environment:
  JSCHED_URL     the scheduler (default: http://127.0.0.1:3000)
  JSCHED_TOKEN   your token
  JSCHED_TENANT  the default for --tenant

Examples:
  jsched controllers list
  jsched apply -f fleet/ --dry-run
  jsched build team/app -p BRANCH=main --follow

Exit codes:
  0 done, 1 a fault, 2 invalid input, 3 not found, 4 not allowed, 5 conflict,
  6 scheduler away or busy, 7 timed out, 8 backlog full.
  For a build that was waited for:
  ${RESULT_CODES}.
  For an operation: ${OPERATION_CODES}.`;

function makeStrict(command: Commander): void {
  command
    // A group of commands names an unknown one itself.
    .allowExcessArguments(command.commands.length > 0)
    .showHelpAfterError('Add --help to see how it is used.')
    .exitOverride(({ exitCode }) => process.exit(exitCode === 0 ? 0 : EXIT.invalid));
  command.commands.forEach(makeStrict);
}

/** `jsched` itself: the options that go anywhere on the line, and the rules that every command shares. */
@Injectable()
export class Program implements OnApplicationBootstrap {
  constructor(@InjectCommander() private readonly root: Commander) {}

  get json(): boolean {
    return this.root.opts().json === true;
  }

  get tenant(): string | undefined {
    return (this.root.opts<{ tenant?: string }>().tenant ?? process.env.JSCHED_TENANT)?.trim() || undefined;
  }

  onApplicationBootstrap(): void {
    const { version, description } = JSON.parse(readFileSync(join(__dirname, '../../package.json'), 'utf8'));
    this.root
      .name('jsched')
      .description(`Jenkins Scheduler. ${description}.`)
      .version(version)
      .option('--json', 'print JSON in place of tables')
      .option('--tenant <name>', 'act in this tenant; needs an admin token of the tenant "default"')
      .addHelpText('after', HELP);
    makeStrict(this.root);
  }
}

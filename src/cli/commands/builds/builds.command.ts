import { Command } from 'nest-commander';
import type { ArtifactCopyDto, ArtifactPage } from '../../../builds/artifacts/artifacts.dto';
import type { BuildDto, BuildPage } from '../../../builds/lifecycle/builds.dto';
import type { InputPage } from '../../../intake/input-steps/inputs.dto';
import { EXIT, Failure } from '../../../platform/commands/failure';
import { CommandGroup, Verb } from '../../base-commands';
import { ApiClient, route } from '../../client/api-client';
import {
  type Flags,
  limitOf,
  lowerCase,
  PAGING_FLAGS,
  type PagingOptions,
  PARAMETER_FLAGS,
  type ParameterOptions,
  parametersOf,
  pastInstant,
  repeated,
  wholeNumber,
  words,
} from '../../flags/flags';
import { RESULT_CODES } from '../../program';
import { Output } from '../../terminal/output';
import { fieldsText, tableText } from '../../terminal/table';
import { printable } from '../../terminal/text';
import { allArtifactPaths, download, downloadAll, downloadTarget } from './artifact-download';
import { ARTIFACT_COLUMNS, awaitTransfer, transferText } from './artifact-transfer';
import {
  BUILD_WAIT_FLAGS,
  BuildFollower,
  type FollowOptions,
  SUBMIT_FLAGS,
  type SubmitOptions,
} from './build-follower';
import { BUILD_COLUMNS, buildBlocks, buildTitle, PARAMETER_COLUMNS } from './build-text';
import { cancelMany, type CancelOptions } from './bulk-cancel';

const FILTERS: Flags = {
  '--job <name>': 'of this job',
  '--number <number>': 'with this number in its job',
  '--controller <name>': 'with an attempt on this controller',
  '--group <name>': 'of this concurrency group, as deploy-staging',
  '--requested-by <who>': 'requested by exactly this',
  '-m, --metadata <key=value>': { about: 'with this metadata; repeat it for more', parse: repeated },
  '--since <time>': { about: 'created since, as 2h, 7d or 2030-01-31T09:00', parse: pastInstant },
  '--until <time>': { about: 'created before', parse: pastInstant },
};

@Command({ name: 'builds', description: 'Find builds, read their logs, cancel them and fetch their artifacts' })
export class BuildsCommand extends CommandGroup {
  constructor(
    private readonly api: ApiClient,
    private readonly output: Output,
    private readonly buildFollower: BuildFollower,
  ) {
    super();
  }

  @Verb('list', 'List builds, newest first', {
    flags: {
      '--status <statuses>': { about: 'with one of these, as queued,running', parse: words },
      ...FILTERS,
      ...PAGING_FLAGS,
    },
    examples: ['builds list --job team/app --status failed --since 24h', 'builds list -m ticket=REL-7 --json'],
  })
  async list({ limit, all, ...filters }: PagingOptions): Promise<void> {
    const page = await this.api.list<BuildPage>('/builds', filters, limitOf({ limit, all }));
    this.output.list(page, 'builds', BUILD_COLUMNS);
  }

  @Verb('get <id>', 'Show a build, its attempts and why it waits', { examples: ['builds get 42'] })
  async get(id: string): Promise<void> {
    const build = await this.api.get<BuildDto>(route`/builds/${id}`);
    this.output.result(build, ...buildBlocks(build));
  }

  @Verb('log <id>', "Print a build's log", {
    flags: { '-f, --follow': 'stream it to the end, and exit with the result', ...BUILD_WAIT_FLAGS },
    examples: ['builds log 42 --follow'],
  })
  async log(id: string, flags: FollowOptions): Promise<void> {
    if (flags.follow) return this.buildFollower.watch(id, flags);
    const { bytes, size, more } = await this.buildFollower.readLog(id, 0);
    if (this.output.json) this.output.result({ text: bytes.toString(), size, more });
    else await this.output.bytes(bytes);
  }

  @Verb('wait <id>', "Wait for a build's end, and exit with the result", {
    flags: BUILD_WAIT_FLAGS,
    notes: `Exit codes: ${RESULT_CODES}, ${EXIT.timedOut} timed out.`,
    examples: ['builds wait 42 --timeout 30m'],
  })
  wait(id: string, flags: FollowOptions): Promise<void> {
    return this.buildFollower.watch(id, flags);
  }

  @Verb('cancel [id]', 'Cancel a waiting or running build, or all that a filter finds', {
    flags: {
      '--status <statuses>': {
        about: 'with one of queued, starting and running (default: queued)',
        parse: (text, flag, earlier) => words(lowerCase(text), flag, earlier),
      },
      ...FILTERS,
      '--all': 'every build of the tenant with that status; needed if there is no other filter',
      '--dry-run': 'count them, and cancel nothing',
    },
    examples: [
      'builds cancel 42',
      'builds cancel --job team/app --dry-run',
      'builds cancel --all --status queued,starting,running',
    ],
  })
  async cancel(id: string | undefined, flags: CancelOptions): Promise<void> {
    if (id === undefined) return cancelMany(this.api, this.output, flags);
    if (Object.keys(flags).length > 0) throw new Failure("A build's id goes with no filter, --all or --dry-run.");
    const build = await this.api.post<BuildDto>(route`/builds/${id}/cancel`);
    this.output.done(build, `${buildTitle(build)} is ${build.finishedAt ? build.status : 'being stopped'}.`);
  }

  @Verb('prioritize <id> <priority>', "Change a waiting build's priority, from 0 to 9; higher goes first", {
    examples: ['builds prioritize 42 8'],
  })
  async prioritize(id: string, priority: string): Promise<void> {
    const body = { priority: wholeNumber(priority, 'The priority') };
    const build = await this.api.post<BuildDto>(route`/builds/${id}/priority`, { body });
    this.output.done(build, `${buildTitle(build)} has priority ${build.priority}.`);
  }

  @Verb('rebuild <id>', 'Submit a new build with the values that this one ran with', {
    flags: { ...SUBMIT_FLAGS, '--requested-by <who>': 'whom the new build is for' },
    examples: ['builds rebuild 42 --follow'],
  })
  rebuild(id: string, flags: SubmitOptions & { requestedBy?: string }): Promise<void> {
    return this.buildFollower.submit(route`/builds/${id}/rebuild`, { requestedBy: flags.requestedBy }, flags);
  }

  @Verb('settle <id>', 'Say what became of a build whose fate is unknown', {
    flags: {
      '--as <status>': {
        about: 'succeeded, unstable, failed, aborted or lost; queued runs it again',
        parse: lowerCase,
        required: true,
      },
      '--reason <text>': 'how you know',
    },
    examples: ['builds settle 42 --as succeeded --reason "the release is live"'],
  })
  async settle(id: string, body: { as: string; reason?: string }): Promise<void> {
    const build = await this.api.post<BuildDto>(route`/builds/${id}/settle`, { body });
    this.output.done(build, `${buildTitle(build)} is settled as ${body.as}.`);
  }

  @Verb('keep <id>', 'Keep a build for ever, with its log and its artifacts', { examples: ['builds keep 42'] })
  async keep(id: string): Promise<void> {
    const build = await this.api.post<BuildDto>(route`/builds/${id}/keep`);
    this.output.done(build, `${buildTitle(build)} is kept for ever.`);
  }

  @Verb('unkeep <id>', "Let its job's rule and the ages apply to a kept build again", {
    examples: ['builds unkeep 42'],
  })
  async unkeep(id: string): Promise<void> {
    const build = await this.api.delete<BuildDto>(route`/builds/${id}/keep`);
    this.output.done(build, `${buildTitle(build)} is no longer kept for ever.`);
  }

  @Verb('artifacts <id>', "List a build's artifacts, and how far they are copied to the store", {
    examples: ['builds artifacts 42'],
  })
  async artifacts(id: string): Promise<void> {
    const page = await this.api.get<ArtifactPage>(route`/builds/${id}/artifacts`);
    const plain = { NAME: ARTIFACT_COLUMNS.NAME, PATH: ARTIFACT_COLUMNS.PATH };
    if (this.output.json || page.items.length > 0 || !page.copy?.reason)
      this.output.list(page, 'artifacts', page.copy ? ARTIFACT_COLUMNS : plain);
    if (page.copy && page.copy.files !== 0 && !this.output.json) this.output.note(transferText(page.copy));
  }

  @Verb('copy-artifacts <id>', "Copy those of a build's artifacts that the store lacks", {
    flags: { '--wait': 'show the progress, and fail unless all are copied' },
    examples: ['builds copy-artifacts 42 --wait'],
  })
  async copyArtifacts(id: string, { wait }: { wait?: boolean }): Promise<void> {
    const asked = await this.api.post<ArtifactCopyDto>(route`/builds/${id}/artifacts/copy`);
    if (!wait)
      return this.output.done(asked, `The copy is asked for. "jsched builds artifacts ${id}" shows how it goes.`);
    const copy = await awaitTransfer(this.api, this.output, id);
    if (copy.status !== 'copied') throw new Failure(transferText(copy), EXIT.fault);
    this.output.done(copy, transferText(copy));
  }

  @Verb('download <id> [paths...]', 'Download the artifacts named, or all', {
    flags: {
      '--to <folder>': { about: 'put them below this folder', initial: '.' },
      '--overwrite': 'replace files that exist',
    },
    examples: ['builds download 42 --to out', 'builds download 42 target/app.jar'],
  })
  async download(id: string, paths: string[], flags: { to: string; overwrite?: boolean }): Promise<void> {
    const wanted = paths.length > 0 ? [...new Set(paths)] : await allArtifactPaths(this.api, id);
    if (wanted.length === 0) throw new Failure(`Build ${id} has no artifacts.`, EXIT.notFound);
    const items = wanted.map((path) => ({ path, file: downloadTarget(flags.to, path, flags.overwrite) }));
    await downloadAll(this.api, id, items);
    this.output.result({ items }, items.map(({ file }) => printable(file)).join('\n'));
  }

  @Verb('file <id> <parameter>', 'Download the file that a build was given', {
    flags: {
      '--to <folder>': { about: 'put it in this folder', initial: '.' },
      '--overwrite': 'replace a file that exists',
    },
    examples: ['builds file 42 ARCHIVE --to out'],
  })
  async file(id: string, parameter: string, flags: { to: string; overwrite?: boolean }): Promise<void> {
    const { files } = await this.api.get<BuildDto>(route`/builds/${id}`);
    const file = downloadTarget(flags.to, files[parameter]?.name || parameter, flags.overwrite);
    await download(this.api, route`/builds/${id}/files/${parameter}`, file, `The file for ${parameter}`);
    this.output.result({ file }, printable(file));
  }

  @Verb('inputs <id>', "List a Pipeline's input steps that wait for an answer", { examples: ['builds inputs 42'] })
  async inputs(id: string): Promise<void> {
    const page = await this.api.get<InputPage>(route`/builds/${id}/inputs`);
    const blocks = page.items.flatMap(({ id: input, message, ok, submitters, problem, parameters }) => [
      fieldsText({ Input: input, Message: message, Button: ok, For: submitters, Problem: problem }),
      parameters.length > 0 && tableText(parameters, PARAMETER_COLUMNS),
    ]);
    this.output.result(page, ...blocks);
    if (page.items.length === 0 && !this.output.json) this.output.note('No input waits.');
  }

  @Verb('proceed <id> [input]', "Answer an input step; its id may be left out for a build's first", {
    flags: PARAMETER_FLAGS,
    examples: ['builds proceed 42', 'builds proceed 42 Deploy -p TARGET=production'],
  })
  proceed(id: string, input: string | undefined, flags: ParameterOptions): Promise<void> {
    return this.answer(id, input, 'proceed', { parameters: parametersOf(flags) });
  }

  @Verb('reject <id> [input]', 'Reject an input step', { examples: ['builds reject 42'] })
  reject(id: string, input: string | undefined): Promise<void> {
    return this.answer(id, input, 'abort');
  }

  private async answer(id: string, named: string | undefined, answer: 'proceed' | 'abort', body?: object) {
    const input = named ?? (await this.onlyInput(id));
    await this.api.post(route`/builds/${id}/inputs/${input}/${answer}`, { body });
    const sentence = `The input ${input} of build ${id} is ${answer === 'abort' ? 'rejected' : 'answered'}.`;
    this.output.done({ build: Number(id), input, answer }, sentence);
  }

  private async onlyInput(id: string): Promise<string> {
    const { items } = await this.api.get<InputPage>(route`/builds/${id}/inputs`);
    const [only, ...others] = items.map((input) => input.id);
    if (!only) throw new Failure(`No input waits in build ${id}.`, EXIT.notFound);
    if (others.length > 0) throw new Failure(`Several inputs wait; name one of: ${[only, ...others].join(', ')}.`);
    // Whoever left the id out may have meant the input that someone else has just answered.
    const last = (await this.api.get<BuildDto>(route`/builds/${id}`)).answers.at(-1);
    if (!last) return only;
    const next = `To answer the next one, "${items[0]?.message}", give its id: ${only}`;
    throw new Failure(`${last.by} has answered the input ${last.input} of build ${id}. ${next}`, EXIT.conflict);
  }
}

import { Command } from 'nest-commander';
import type { Cutover, CutoverOptions, CutoverPlan } from '../../../interop/import/command-line/cutover';
import { Handover } from '../../../interop/import/command-line/handover';
import { EXIT, Failure } from '../../../platform/commands/failure';
import { SingleCommand } from '../../base-commands';
import { ApiClient } from '../../client/api-client';
import { pollingRounds, waitFlags, type WaitOptions } from '../../flags/wait-flags';
import { EXIT_PARTLY_DONE } from '../../result-codes';
import { Output } from '../../terminal/output';
import { tableText } from '../../terminal/table';
import { counted, firstFew, printable, secondsText } from '../../terminal/text';
import { ImportApiClient } from './import-api-client';
import { CA_FILE_FLAG, CONFLICT_FLAGS, FILTER_FLAGS, PATTERN_NOTE, TIME_ZONE_FLAG } from './import-flags';

const HOW_TO_RESUME =
  'Some jobs may now build on neither side. Run the same command to go on, or the opposite one to turn back.';

interface CutoverFlags extends CutoverOptions, WaitOptions {
  all?: boolean;
  undo?: boolean;
  dropQueued?: boolean;
}

interface Row {
  name: string;
  result: 'planned' | 'moved' | 'returned' | 'unfinished' | 'failed' | 'left';
  note: string | null;
}

@Command({
  name: 'cutover',
  arguments: '[patterns...]',
  description: 'Switch jobs over from a Jenkins to the fleet, or back',
})
export class CutoverCommand extends SingleCommand<CutoverFlags> {
  protected readonly usage = {
    flags: {
      '--all': 'all jobs, in place of patterns',
      '--from <url>': 'the Jenkins (default: JENKINS_URL)',
      ...CA_FILE_FLAG,
      ...TIME_ZONE_FLAG,
      ...FILTER_FLAGS,
      '--adopt <controller>': 'that Jenkins is in the fleet under this name: take its jobs over in place',
      '--undo': 'hand the jobs back to the Jenkins',
      '--drop-queued': "don't wait for builds that have yet to start; Jenkins cancels them",
      '--force': 'go ahead though no controller can run a job, or a chain of jobs is cut',
      ...CONFLICT_FLAGS,
      '--dry-run': 'show what would be done, and change nothing',
      ...waitFlags('each build'),
    },
    notes: `It imports the jobs again, disables them at the source, waits for their builds, takes over their numbers and turns
their triggers on here. If it is interrupted, run it again. The Jenkins is used as JENKINS_USER, with JENKINS_TOKEN.
${PATTERN_NOTE}
It exits with ${EXIT_PARTLY_DONE} if a job was left behind.`,
    examples: [
      'cutover payments --dry-run',
      'cutover payments',
      'cutover --all --adopt old',
      'cutover payments --undo',
    ],
  };

  constructor(
    private readonly api: ApiClient,
    private readonly output: Output,
  ) {
    super();
  }

  async run(patterns: string[]): Promise<void> {
    const { flags } = this;
    if (patterns.length > 0 === Boolean(flags.all))
      throw new Failure('Choose the jobs in one way: by patterns, or with --all.');
    if (flags.undo && (flags.adopt ?? flags.keep ?? flags.overwrite ?? flags.timeZone))
      throw new Failure('--undo goes with none of --adopt, --keep, --overwrite and --time-zone.');
    const Direction = flags.undo
      ? (await import('../../../interop/import/command-line/cutover-to-source.js')).CutoverToSource
      : (await import('../../../interop/import/command-line/cutover-to-fleet.js')).CutoverToFleet;
    const { LiveJenkinsSource } = await import('../../../interop/import/command-line/live-jenkins-source.js');
    const { withProgress } = await import('./progress-bar.js');
    const source = await LiveJenkinsSource.open(flags);
    try {
      const direction = new Direction(new ImportApiClient(this.api, flags.retryFor), withProgress, source, flags);
      const plan = await direction.plan(patterns);
      if (plan.objections.length > 0 && !flags.force) {
        const cure = 'Nothing was switched. Mend that, choose other jobs, or add --force.';
        throw new Failure([...plan.objections.map(printable), cure].join('\n'), EXIT.conflict);
      }
      for (const objection of plan.objections) this.output.note(objection);
      if (flags.dryRun) return this.report(plan, direction);
      source.retryFor = flags.retryFor;
      const handover = new Handover(plan.going, plan.links, direction, flags.dropQueued);
      await this.advanceUntilFinished(handover).finally(() => this.report(plan, direction, handover));
    } finally {
      source.close();
    }
  }

  private async advanceUntilFinished(handover: Handover): Promise<void> {
    let waitingFor = '';
    for await (const _ of pollingRounds(this.output, this.flags, HOW_TO_RESUME)) {
      await handover.advance().catch((error: unknown) => {
        if (error instanceof Failure) error.message += `\n${HOW_TO_RESUME}`;
        throw error;
      });
      if (handover.finished) return;
      waitingFor = firstFew(handover.awaited);
      this.output.progress(`Waiting: ${waitingFor}.`);
    }
    throw new Failure(
      `After ${secondsText(this.flags.timeout ?? 0)} it still waits: ${waitingFor}.\n${HOW_TO_RESUME}`,
      EXIT.timedOut,
    );
  }

  private report({ going, left }: CutoverPlan, direction: Cutover, handover?: Handover): void {
    const done = this.flags.undo ? 'returned' : 'moved';
    const states = handover?.results ?? going.map((name) => ({ name, state: 'planned', note: undefined }));
    const results: Record<string, Row['result']> = { done, failed: 'failed', planned: 'planned' };
    const items: Row[] = [
      ...states.map(({ name, state, note }) => ({
        name,
        result: results[state] ?? 'unfinished',
        note: note ?? direction.remarks.get(name) ?? null,
      })),
      ...left.map(({ name, note }) => ({ name, result: 'left' as const, note })),
    ];
    const count = items.filter(({ result }) => result === (handover ? done : 'planned')).length;
    const where = this.flags.undo ? 'handed back to the source' : 'cut over';
    this.output.result(
      { items },
      items.length > 0 &&
        tableText(items, { JOB: ({ name }) => name, RESULT: ({ result }) => result, NOTE: ({ note }) => note }),
      `${counted(count, 'job')} ${handover ? (count === 1 ? 'was' : 'were') : 'would be'} ${where}.`,
    );
    if (count < going.length || direction.partlyDone || left.some(({ expected }) => !expected))
      process.exitCode = EXIT_PARTLY_DONE;
  }
}

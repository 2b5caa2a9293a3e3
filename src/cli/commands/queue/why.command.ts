import { Command } from 'nest-commander';
import type { JobControllersDto, WhyDto } from '../../../intake/status/why.dto';
import { SingleCommand } from '../../base-commands';
import { ApiClient, route } from '../../client/api-client';
import { Output } from '../../terminal/output';
import { fieldsText } from '../../terminal/table';
import { counted, localTime, secondsText } from '../../terminal/text';
import { eachVerdict, groupedVerdicts } from './verdict-text';

function aheadText({ ofTenant, ofOthers }: NonNullable<WhyDto['ahead']>): string {
  if (ofTenant === 0 && ofOthers === 0) return 'nothing';
  const own = `${counted(ofTenant, 'build')} of its tenant`;
  return ofOthers === 0 ? own : `${own}, and ${ofOthers ?? 'an unknown number'} of others`;
}

function startText({ startsAt, inSeconds, controller, unknown }: NonNullable<WhyDto['estimate']>): string {
  if (inSeconds === null) return `unknown: ${unknown}`;
  const rounded = inSeconds < 300 ? inSeconds : Math.round(inSeconds / 60) * 60;
  const when = inSeconds === 0 ? 'now' : `in about ${secondsText(rounded)}, at ${localTime(startsAt)}`;
  return controller ? `${when}, likely on ${controller}` : when;
}

function buildText({ id, job, status, waiting, ahead, estimate, placed }: WhyDto): string {
  return fieldsText({
    Build: `${id} (${job})`,
    Status: status,
    Waiting: waiting?.message ?? (status === 'queued' ? 'it is waiting for its turn' : null),
    Ahead: ahead && aheadText(ahead),
    'First of them': ahead?.next.map((build) => `${build.id} (${build.job})`),
    Start: estimate && startText(estimate),
    Controller: placed?.controller ?? (status === 'queued' ? null : 'none; it never left the queue'),
    Placed: placed && localTime(placed.at),
    Why: placed?.why,
    Workspace: placed && (placed.warm ? 'warm' : 'cold'),
    Lock: placed?.locks ? 'it is a long build, and locks the controller while it runs' : null,
  });
}

function jobText({ job, waiting, controllers }: JobControllersDto): string {
  const willing = controllers.filter(({ objection }) => !objection).length;
  const could = `could start on ${willing} of ${counted(controllers.length, 'controller')}, unless others wait before it`;
  return fieldsText({ Job: job, 'A new build': waiting ? `would wait: ${waiting.message}` : could });
}

@Command({
  name: 'why',
  arguments: '<build|job>',
  description: 'Say why a build waits and when it should start, why it went where it did, or where a job could run',
})
export class WhyCommand extends SingleCommand<{ job?: boolean; all?: boolean }> {
  protected readonly usage = {
    flags: {
      '--job': "the argument is a job's name, even if it looks like a build's id",
      '--all': 'give each controller a line of its own',
    },
    examples: ['why 42', 'why team/app --all'],
  };

  constructor(
    private readonly api: ApiClient,
    private readonly output: Output,
  ) {
    super();
  }

  async run([subject = '']: string[]): Promise<void> {
    const { job, all } = this.flags;
    const answer =
      job || !/^\d+$/.test(subject.trim())
        ? await this.api.get<JobControllersDto>(route`/jobs/${subject}/controllers`)
        : await this.api.get<WhyDto>(route`/builds/${subject}/why`);
    const { controllers } = answer;
    const verdicts = controllers.length > 0 && (all ? eachVerdict : groupedVerdicts)(controllers);
    this.output.result(answer, 'id' in answer ? buildText(answer) : jobText(answer), verdicts);
  }
}

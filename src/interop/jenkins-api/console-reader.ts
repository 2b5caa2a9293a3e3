import { Readable } from 'node:stream';
import { Injectable } from '@nestjs/common';
import { BuildsRepository } from '../../builds/lifecycle/builds.repository';
import { showCause } from '../../builds/lifecycle/cause';
import { RESULT_OF, SCHEDULER_ONLY_STATUSES } from '../../builds/lifecycle/run-results';
import { LogPollRate } from '../../builds/logs/log-poll-rate';
import { checkLogKept, LogReader } from '../../builds/logs/log-reader';
import { causeOf } from './beans/action-beans';
import { describeEnding } from './beans/job-beans';

export interface ConsoleText {
  text: Readable;
  size: number;
  more: boolean;
}

/**
 * Reads a build's log as Jenkins' console text: a first line with the cause, the log, and, if no Jenkins ended the
 * build, last lines that say how it ended. So the text is never empty, which python-jenkins would take for an error.
 * The added lines never change, so offsets stay valid.
 */
@Injectable()
export class ConsoleReader {
  constructor(
    private readonly builds: BuildsRepository,
    private readonly logs: LogReader,
    private readonly pollRate: LogPollRate,
  ) {}

  async read(id: number, given: number): Promise<ConsoleText> {
    // The status is read before the size: a log is complete before its build ends.
    const build = await this.builds.findOrFail(id);
    checkLogKept(build);
    this.pollRate.markWatched(build);
    const archived = await this.logs.size(id);
    const { shortDescription } = causeOf({ ...build, cause: showCause(build) }).fields;
    const head = Buffer.from(`${shortDescription.replace(/\p{Cc}/gu, ' ')}\n`);
    const ending = `\n[Jenkins Scheduler] ${describeEnding(build)}\nFinished: ${RESULT_OF[build.status]}\n`;
    const tail = Buffer.from(SCHEDULER_ONLY_STATUSES.includes(build.status) ? ending : '');
    const size = head.length + archived + tail.length;
    // Jenkins takes a start past the end for a log that has begun anew.
    const start = given > size ? 0 : given;
    const middle = this.logs.read(id, Math.max(0, start - head.length), archived);
    async function* pieces() {
      yield head.subarray(start);
      yield* middle;
      yield tail.subarray(Math.max(0, start - head.length - archived));
    }
    return { text: Readable.from(pieces(), { objectMode: false }), size, more: build.finishedAt === null };
  }
}

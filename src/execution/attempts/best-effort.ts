import { Injectable } from '@nestjs/common';
import { LogClosed } from '../../builds/logs/log-writer';
import { JenkinsError } from '../../jenkins/jenkins-error';
import { Log } from '../../platform/logging/log';
import { Background } from '../../platform/loops/background';

/** Runs work on a controller that the next poll tries again, so that a failure of the controller is only logged. */
@Injectable()
export class BestEffort {
  constructor(
    private readonly background: Background,
    private readonly log: Log,
  ) {}

  /** Never rejects. `about` goes into the log. */
  run(name: string, work: () => Promise<void>, about = {}): Promise<void> {
    return this.background.run(name, () => work().catch((error: unknown) => this.tolerate(error, name, about)));
  }

  /** Logs a controller's failure, ignores that a build's log was closed meanwhile, and throws any other error again. */
  tolerate(error: unknown, name: string, about = {}): void {
    if (error instanceof JenkinsError) this.log.warn(`${name} failed`, { ...about, cause: error.message });
    else if (!(error instanceof LogClosed)) throw error;
  }
}

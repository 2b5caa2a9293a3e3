import { Command } from 'nest-commander';
import { SingleCommand } from '../../base-commands';
import { ApiClient } from '../../client/api-client';
import {
  type Flags,
  type Pairs,
  pairs,
  PARAMETER_FLAGS,
  type ParameterOptions,
  parametersOf,
  wholeNumber,
} from '../../flags/flags';
import { REQUIREMENT_FLAGS, type RequirementOptions, requiresOf } from '../../flags/requirement-flags';
import { RESULT_CODES } from '../../program';
import { BuildFollower, SUBMIT_FLAGS, type SubmitOptions } from './build-follower';
import { uploadFiles } from './file-upload';

interface BuildOptions extends ParameterOptions, RequirementOptions, SubmitOptions {
  file?: Pairs;
  priority?: number;
  callbackUrl?: string;
  requestedBy?: string;
  metadata?: Pairs;
}

const FLAGS: Flags = {
  ...PARAMETER_FLAGS,
  '-F, --file <name=path>': { about: 'a file for a file parameter; repeat it for more', parse: pairs },
  ...SUBMIT_FLAGS,
  ...REQUIREMENT_FLAGS,
  '--priority <0-9>': { about: "higher goes first (default: the job's, or else the fleet's)", parse: wholeNumber },
  '--callback-url <url>': 'where to send its start and its end',
  '--requested-by <who>': 'whom the build is for',
  '-m, --metadata <key=value>': { about: 'your own data, to find it by; repeat it for more', parse: pairs },
};

@Command({ name: 'build', arguments: '<job>', description: 'Submit a build, and follow it if you wish' })
export class BuildCommand extends SingleCommand<BuildOptions> {
  protected readonly usage = {
    flags: FLAGS,
    notes: `With --follow or --wait the exit code is the result:\n  ${RESULT_CODES}.\nCtrl-C stops the waiting, not the build.`,
    examples: [
      'build team/app -p BRANCH=main --follow',
      'build team/app --labels "docker && !arm" --tool jdk=17',
      'build release --file ARCHIVE=out/app.zip --wait',
      'build deploy --parameter-env DB_PASSWORD --wait --idempotency-key release-1.4',
    ],
  };

  constructor(
    private readonly api: ApiClient,
    private readonly buildFollower: BuildFollower,
  ) {
    super();
  }

  async run([job]: string[]): Promise<void> {
    const { flags } = this;
    const { priority, callbackUrl, requestedBy, metadata } = flags;
    const body = { job, parameters: parametersOf(flags), requires: requiresOf(flags) };
    const files = flags.file && (await uploadFiles(this.api, flags.file, flags.retryFor));
    return this.buildFollower.submit(
      '/builds',
      { ...body, files, priority, callbackUrl, requestedBy, metadata },
      flags,
    );
  }
}

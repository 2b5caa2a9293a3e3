import { Injectable } from '@nestjs/common';
import type { Attempt } from '../../builds/lifecycle/attempt.entity';
import { BuildInputsService } from '../../builds/lifecycle/build-inputs.service';
import { BuildParametersService } from '../../builds/lifecycle/build-parameters.service';
import { BuildsRepository } from '../../builds/lifecycle/builds.repository';
import type { JenkinsClient } from '../../jenkins/client/jenkins-client';
import type { RunDetails } from '../../jenkins/client/run-details';
import { JobVersionsService } from '../../jobs/versions/job-versions.service';
import { HIDDEN } from '../../platform/text/hidden';

/** A variable that holds a secret is left out, as stars in its place would be a wrong value. */
export function withoutSecrets(details: RunDetails, secrets: string[]): RunDetails {
  const hidden = secrets.filter(Boolean).sort((a, b) => b.length - a.length);
  const mask = (text: string | null) => text && hidden.reduce((rest, secret) => rest.replaceAll(secret, HIDDEN), text);
  return {
    ...details,
    displayName: mask(details.displayName),
    description: mask(details.description),
    variables: Object.fromEntries(Object.entries(details.variables).filter(([, value]) => mask(value) === value)),
  };
}

/** Reads from an execution what later builds can see of it. */
@Injectable()
export class HistoryRecorder {
  constructor(
    private readonly builds: BuildsRepository,
    private readonly parameters: BuildParametersService,
    private readonly inputs: BuildInputsService,
    private readonly versions: JobVersionsService,
  ) {}

  /** Null if the execution is gone. */
  async read(client: JenkinsClient, attempt: Attempt, number: number): Promise<RunDetails | null> {
    const { marker, details } = (await client.history.details({ job: attempt.job, number })) ?? {};
    if (!details || marker !== attempt.marker) return null;
    if (!details.displayName && !details.description && Object.keys(details.variables).length === 0) return details;
    const [build, version] = [
      await this.builds.findOrFail(attempt.buildId),
      await this.versions.get(attempt.versionId),
    ];
    return withoutSecrets(details, [
      ...this.parameters.valuesToMask(build, version),
      ...(await this.parameters.secretsInJob(version)),
      ...(await this.inputs.secretsOf(attempt.buildId)),
    ]);
  }
}

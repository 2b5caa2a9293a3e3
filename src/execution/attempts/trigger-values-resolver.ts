import { Injectable } from '@nestjs/common';
import type { AttemptEnding } from '../../builds/lifecycle/attempt-ending';
import type { Attempt } from '../../builds/lifecycle/attempt.entity';
import { filesOf } from '../../builds/lifecycle/build-files';
import { BuildParametersService, recordedDefaults } from '../../builds/lifecycle/build-parameters.service';
import type { BuildWithJob } from '../../builds/lifecycle/build.entity';
import { readCause } from '../../builds/lifecycle/cause';
import type { JenkinsClient } from '../../jenkins/client/jenkins-client';
import { jobXmlThreads } from '../../jenkins/job-xml/job-xml-threads';
import { fileParameterNames, parameterType } from '../../jobs/parameters';
import type { JobVersion } from '../../jobs/versions/job-version.entity';
import { JobVersionsService } from '../../jobs/versions/job-versions.service';
import { Settings } from '../../platform/config/settings';
import type { Term } from '../../platform/leadership/term';
import { LocksService } from '../../scheduler/locks/locks.service';
import { CommitTracker } from './commit-tracker';
import { JenkinsfileReader } from './jenkinsfile-reader';
import { triggerValues, type TriggerValues } from './trigger-values';

/** Gathers the parameter values that an attempt's trigger carries. */
@Injectable()
export class TriggerValuesResolver {
  constructor(
    private readonly versions: JobVersionsService,
    private readonly parameters: BuildParametersService,
    private readonly commits: CommitTracker,
    private readonly jenkinsfiles: JenkinsfileReader,
    private readonly locks: LocksService,
    private readonly settings: Settings,
  ) {}

  /** `numbered` says that the hook gives the run the fleet's number. */
  async resolve(attempt: Attempt, build: BuildWithJob, numbered: boolean): Promise<TriggerValues> {
    const version = await this.versions.get(attempt.versionId);
    const values = { given: this.parameters.submittedValues(build), defaults: recordedDefaults(build) };
    const { push, revision } = readCause(build);
    const pushPin = push && (await jobXmlThreads.run(build.tenant, 'pinValues', version.facts.sources, push));
    const passedPin =
      revision &&
      (await jobXmlThreads.run(
        build.tenant,
        'passedPinOf',
        await this.versions.configXml(version.id),
        { ...values.defaults, ...values.given },
        revision,
      ));
    const first = await this.commits.firstCheckoutBefore(attempt);
    const rerunPin =
      first &&
      (await jobXmlThreads.run(
        build.tenant,
        'rerunPinOf',
        await this.versions.configXml(version.id),
        { ...values.defaults, ...values.given },
        { commit: first.commitId, branch: first.branch },
      ));
    const locked = version.facts.resources?.variable && (await this.locks.variablesOfAttempt(build.tenant, attempt.id));
    // As on Jenkins, a parameter wins over a resource's variable of the same name.
    const variables = Object.entries(locked || {}).filter(([name]) => !parameterType(version, name));
    const added = { ...Object.fromEntries(variables), ...pushPin, ...passedPin, ...rerunPin };
    return triggerValues(build, values, version, numbered ? null : this.settings.publicUrl, added);
  }

  /**
   * Finds out from the Jenkinsfile which of the build's hidden values are passwords, and stops hiding the others, and
   * which kinds of parameter its files are for. Returns the attempt's ending if the build can't be sent.
   */
  async learnTypes(
    term: Term,
    client: JenkinsClient,
    attempt: Attempt,
    build: BuildWithJob,
    trigger: TriggerValues,
  ): Promise<AttemptEnding | undefined> {
    const before = await this.versions.get(attempt.versionId);
    const unknownFilesIn = (known: JobVersion) =>
      Object.keys(filesOf(build)).filter((name) => !fileParameterNames(known).includes(name));
    const names = [...this.parameters.untypedNames(build, before), ...unknownFilesIn(before)];
    const ending = await this.jenkinsfiles.learnTypes(term, client, attempt, before, names, trigger);
    const version = await this.versions.get(attempt.versionId);
    await term.step(build.id, (tx) => this.parameters.recordRunValues(tx, build.id, version));
    const [unknown] = unknownFilesIn(version);
    if (ending || unknown === undefined) return ending;
    const reason = `it has a file for "${unknown}", and its script is not known to declare such a file parameter. If the script does, run the job once without the file`;
    return { kind: 'refused', reason, last: true };
  }
}

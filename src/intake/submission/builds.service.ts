import { randomUUID } from 'node:crypto';
import { Injectable } from '@nestjs/common';
import type { AttemptEnding } from '../../builds/lifecycle/attempt-ending';
import { AttemptsRepository } from '../../builds/lifecycle/attempts.repository';
import { fileIdsOf } from '../../builds/lifecycle/build-files';
import { BuildLifecycle } from '../../builds/lifecycle/build-lifecycle';
import { BuildParametersService, defaultsUsed, passwordNames } from '../../builds/lifecycle/build-parameters.service';
import { BuildTerminator } from '../../builds/lifecycle/build-terminator';
import type { BuildWithJob } from '../../builds/lifecycle/build.entity';
import { BuildsRepository } from '../../builds/lifecycle/builds.repository';
import { type Cause, readCause } from '../../builds/lifecycle/cause';
import { isHeldLane, laneKeyOf } from '../../builds/lifecycle/lane-key';
import { isOutcomeUnknown } from '../../builds/lifecycle/unknown-outcome';
import { WebhookAddressPolicy } from '../../callbacks/webhooks/webhook-address-policy';
import type { Requirements } from '../../fleet/capabilities/capabilities';
import { FleetService } from '../../fleet/controllers/fleet.service';
import type { Caller } from '../../gateway/http/caller';
import { Problem } from '../../gateway/http/problem';
import { JobsRepository } from '../../jobs/jobs.repository';
import { isSecret } from '../../jobs/parameters';
import { JobVersionsService } from '../../jobs/versions/job-versions.service';
import { digest } from '../../platform/crypto/digest';
import { Secrets } from '../../platform/crypto/secrets';
import { Database } from '../../platform/database/database';
import { SchedulingConfigService } from '../../queue/scheduling-config.service';
import { BacklogFull, BacklogLimiter } from '../flow-control/backlog-limiter';
import { checkPriority } from './new-build';
import { canonicalBody, type InheritedParameters } from './submission';
import { SubmissionBatcher } from './submission-batcher';
import type { AcceptedBuild } from './submission-writer';
import type { RebuildBody, SettleBody, SubmitBody } from './submission.dto';

export interface RequestOrigin {
  caller: Caller;
  requestId: string;
  idempotencyKey?: string;
}

/** What callers do to builds: submit, rebuild, cancel, prioritize and settle. */
@Injectable()
export class BuildsService {
  constructor(
    private readonly batcher: SubmissionBatcher,
    private readonly backlogLimiter: BacklogLimiter,
    private readonly schedulingConfig: SchedulingConfigService,
    private readonly addresses: WebhookAddressPolicy,
    private readonly database: Database,
    private readonly builds: BuildsRepository,
    private readonly attempts: AttemptsRepository,
    private readonly jobs: JobsRepository,
    private readonly parameters: BuildParametersService,
    private readonly versions: JobVersionsService,
    private readonly lifecycle: BuildLifecycle,
    private readonly terminator: BuildTerminator,
    private readonly fleet: FleetService,
    private readonly secrets: Secrets,
  ) {}

  /** Resolves once the build is committed. The dispatcher learns of it by the event `build.received`. */
  async submit(
    { caller, requestId, idempotencyKey: key }: RequestOrigin,
    body: SubmitBody,
    rebuildOf: number | null = null,
    cause?: Cause,
    inherited?: InheritedParameters,
  ): Promise<AcceptedBuild> {
    if (body.callbackUrl) await this.addresses.check('callbackUrl', body.callbackUrl, caller.tenant);
    // A generated key begins with the time, so that MySQL appends to the index of the keys.
    const requestKey = key
      ? digest(caller.tenant, key)
      : Date.now().toString(16).padStart(12, '0') + randomUUID().replaceAll('-', '').slice(-20);
    const requestDigest = key ? this.secrets.sign(canonicalBody(body, rebuildOf)) : null;
    return this.batcher
      .add({ caller, body, requestId, requestKey, requestDigest, rebuildOf, cause, inherited })
      .catch(async (error: unknown) => {
        throw error instanceof BacklogFull ? await this.backlogLimiter.withRetryAfter(error) : error;
      });
  }

  /** Submits a build of the job as it stands now, with the values that the earlier build ran with. */
  async rebuild(origin: RequestOrigin, id: number, { requestedBy }: RebuildBody): Promise<AcceptedBuild> {
    const build = await this.builds.findOrFail(id, origin.caller.tenant);
    if ((await this.jobs.getById(build.jobId)).deletedAt)
      throw new Problem(409, 'job_deleted', `The job of build ${id} was deleted.`);
    const { job, priority, callbackUrl } = build;
    const requires = JSON.parse(build.requires) as Requirements;
    const metadata = JSON.parse(build.metadata) as Record<string, unknown>;
    const parameters = this.parameters.submittedValues(build);
    const version = await this.versions.get(build.versionId);
    const passwords = [...passwordNames(build), ...Object.keys(parameters).filter((name) => isSecret(version, name))];
    const { push, revision } = readCause(build);
    const body = { job, parameters, files: fileIdsOf(build), requires, priority, callbackUrl, requestedBy, metadata };
    return this.submit(origin, body, id, (push ?? revision) && { push, revision }, {
      defaults: defaultsUsed(build, version),
      passwords,
    });
  }

  /** Cancelling again changes nothing. */
  async cancel({ tenant, name }: Caller, id: number): Promise<BuildWithJob> {
    await this.builds.findOrFail(id, tenant);
    const stopped = await this.terminator.cancel(id, `cancelled by ${name}`);
    const build = await this.builds.findOrFail(id, tenant);
    if (!stopped && build.status !== 'aborted')
      throw new Problem(409, 'already_ended', `Build ${id} has already ended as ${build.status}.`);
    return build;
  }

  async prioritize({ tenant }: Caller, id: number, priority: number): Promise<BuildWithJob> {
    const { versionId, requires, groupKey, lane: from } = await this.builds.findOrFail(id, tenant);
    checkPriority(priority, tenant, await this.schedulingConfig.current());
    const lane = laneKeyOf({
      versionId,
      priority,
      requires: JSON.parse(requires) as Requirements,
      groupKey,
      held: isHeldLane(from),
    });
    const moved = await this.database.transaction((tx) => this.lifecycle.changePriority(tx, id, { priority, lane }));
    const build = await this.builds.findOrFail(id, tenant);
    if (!moved)
      throw new Problem(
        409,
        'not_waiting',
        `Build ${id} is ${build.status}. Only a waiting build's priority can change.`,
      );
    return build;
  }

  /** Takes a person's word for what became of a build that no controller can tell us about. */
  async settle({ tenant, name }: Caller, id: number, body: SettleBody): Promise<BuildWithJob> {
    const { status } = await this.builds.findOrFail(id, tenant);
    const attempt = (await this.attempts.ofBuild(id)).at(-1);
    const controller = attempt?.openOn && attempt.sentAt ? await this.fleet.get(attempt.controllerId) : undefined;
    const inDoubt = controller && (controller.state !== 'up' || (attempt && isOutcomeUnknown(attempt)));
    const reason = `settled by ${name}${body.reason ? `: ${body.reason}` : ''}`;
    const ending: AttemptEnding =
      body.as === 'lost' || body.as === 'queued'
        ? { kind: 'settled', as: body.as, reason }
        : { kind: 'result', result: body.as, reason };
    if (
      !attempt ||
      !inDoubt ||
      !(await this.database.transaction((tx) => this.lifecycle.closeAttempt(tx, attempt, ending)))
    ) {
      throw new Problem(
        409,
        'not_in_doubt',
        `Build ${id} is ${status}, and its fate is not in doubt. Only a build whose controller is away, whose trigger got no answer, or whose execution can't be read can be settled.`,
      );
    }
    return this.builds.findOrFail(id, tenant);
  }
}

import { randomUUID } from 'node:crypto';
import { Injectable } from '@nestjs/common';
import { BrokenBuilds } from '../builds/broken-builds';
import { BuildParameters, defaultsUsed, passwordNames } from '../builds/build-parameters';
import type { StoredBuild } from '../builds/build-views';
import { Builds } from '../builds/builds';
import { type Cause, readCause } from '../builds/cause';
import { isInDoubt } from '../builds/doubt';
import type { Ending } from '../builds/ending';
import { Lifecycle } from '../builds/lifecycle';
import { AddressPolicy } from '../callbacks/address-policy';
import type { Requires } from '../fleet/capabilities';
import { Fleet } from '../fleet/fleet';
import type { Caller } from '../gateway/http/caller';
import { Problem } from '../gateway/http/problem';
import { JobVersions } from '../jobs/job-versions';
import { isSecret } from '../jobs/parameters';
import { Database } from '../platform/database/database';
import { digest } from '../platform/crypto/digest';
import { Secrets } from '../platform/crypto/secrets';
import { isHeld, laneIf, laneKey } from '../queue/lane';
import { Rulebook } from '../queue/rulebook';
import type { Accepted } from './acceptance';
import { Admission, BacklogFull } from './admission';
import { GroupCommit } from './group-commit';
import { RebuildBody, SettleBody, SubmitBody } from './intake.dto';
import { canonicalBody, checkPriority, type Inherited } from './submission';

export interface Origin {
  caller: Caller;
  requestId: string;
  idempotencyKey?: string;
}

/** What callers do to builds. */
@Injectable()
export class Intake {
  constructor(
    private readonly commits: GroupCommit,
    private readonly admission: Admission,
    private readonly rulebook: Rulebook,
    private readonly addresses: AddressPolicy,
    private readonly database: Database,
    private readonly builds: Builds,
    private readonly parameters: BuildParameters,
    private readonly versions: JobVersions,
    private readonly lifecycle: Lifecycle,
    private readonly broken: BrokenBuilds,
    private readonly fleet: Fleet,
    private readonly secrets: Secrets,
  ) {}

  async submit(
    { caller, requestId, idempotencyKey: key }: Origin,
    body: SubmitBody,
    rebuildOf: number | null = null,
    cause?: Cause,
    inherited?: Inherited,
  ): Promise<Accepted> {
    if (body.callbackUrl) await this.addresses.check('callbackUrl', body.callbackUrl, caller.tenant);
    // A key that is made up begins with the time, so that its index grows at one end.
    const requestKey = key
      ? digest(caller.tenant, key)
      : Date.now().toString(16).padStart(12, '0') + randomUUID().replaceAll('-', '').slice(-20);
    const requestDigest = key ? this.secrets.sign(canonicalBody(body, rebuildOf)) : null;
    return this.commits
      .add({ caller, body, requestId, requestKey, requestDigest, rebuildOf, cause, inherited })
      .catch(async (error: unknown) => {
        throw error instanceof BacklogFull ? await this.admission.timed(error) : error;
      });
  }

  /** A new build of the job as it stands now, with the values that the earlier one ran with. */
  async rebuild(origin: Origin, id: number, { requestedBy }: RebuildBody): Promise<Accepted> {
    const build = await this.builds.find(id, origin.caller.tenant);
    const [live] = await this.database.rows('SELECT id FROM jobs WHERE id = ? AND deletedAt IS NULL', [build.jobId]);
    if (!live) throw new Problem(409, 'job_deleted', `The job of build ${id} was deleted.`);
    const { job, priority, callbackUrl } = build;
    const requires = JSON.parse(build.requires) as Requires;
    const metadata = JSON.parse(build.metadata) as Record<string, unknown>;
    const parameters = this.parameters.given(build);
    const version = await this.versions.get(build.versionId);
    const passwords = [...passwordNames(build), ...Object.keys(parameters).filter((name) => isSecret(version, name))];
    const { push } = readCause(build);
    const body = { job, parameters, requires, priority, callbackUrl, requestedBy, metadata };
    return this.submit(origin, body, id, push && { push }, { defaults: defaultsUsed(build, version), passwords });
  }

  /** Cancelling again changes nothing. */
  async cancel({ tenant, name }: Caller, id: number): Promise<StoredBuild> {
    await this.builds.find(id, tenant);
    const stopped = await this.broken.cancel(id, `cancelled by ${name}`);
    const build = await this.builds.find(id, tenant);
    if (!stopped && build.status !== 'aborted')
      throw new Problem(409, 'already_ended', `Build ${id} has already ended as ${build.status}.`);
    return build;
  }

  async prioritize({ tenant }: Caller, id: number, priority: number): Promise<StoredBuild> {
    const { versionId, requires, groupKey, lane: from } = await this.builds.find(id, tenant);
    checkPriority(priority, tenant, await this.rulebook.current());
    const lane = laneIf(isHeld(from), laneKey(versionId, priority, JSON.parse(requires) as Requires, groupKey));
    const moved = await this.database.transaction((tx) => this.lifecycle.move(tx, id, { priority, lane }));
    const build = await this.builds.find(id, tenant);
    if (!moved)
      throw new Problem(
        409,
        'not_waiting',
        `Build ${id} is ${build.status}. Only a waiting build's priority can change.`,
      );
    return build;
  }

  /** Takes a person's word for what became of a build that no controller can tell us about. */
  async settle({ tenant, name }: Caller, id: number, body: SettleBody): Promise<StoredBuild> {
    const { status } = await this.builds.find(id, tenant);
    const attempt = (await this.builds.attemptsOf(id)).at(-1);
    const controller = attempt?.openOn && attempt.sentAt ? await this.fleet.get(attempt.controllerId) : undefined;
    const inDoubt = controller && (controller.state !== 'up' || (attempt && isInDoubt(attempt)));
    const reason = `settled by ${name}${body.reason ? `: ${body.reason}` : ''}`;
    const ending: Ending =
      body.as === 'lost' || body.as === 'queued'
        ? { kind: 'settled', as: body.as, reason }
        : { kind: 'result', result: body.as, reason };
    if (!attempt || !inDoubt || !(await this.database.transaction((tx) => this.lifecycle.close(tx, attempt, ending)))) {
      throw new Problem(
        409,
        'not_in_doubt',
        `Build ${id} is ${status}, and its fate is not in doubt. Only a build whose controller is away, whose trigger got no answer, or whose execution can't be read can be settled.`,
      );
    }
    return this.builds.find(id, tenant);
  }
}

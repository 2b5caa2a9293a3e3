import { setTimeout as delay } from 'node:timers/promises';
import { Injectable } from '@nestjs/common';
import { type ExecutedAttempt, ExecutionAccess } from '../../builds/artifacts/records/execution-access';
import type { BuildInput, InputAnswer } from '../../builds/lifecycle/build-input.entity';
import { BuildInputsService, inputNamed } from '../../builds/lifecycle/build-inputs.service';
import { BuildParametersService } from '../../builds/lifecycle/build-parameters.service';
import { BuildsRepository } from '../../builds/lifecycle/builds.repository';
import { isFinal } from '../../builds/lifecycle/status';
import { maskInThread } from '../../builds/logs/mask-in-thread';
import { FleetService } from '../../fleet/controllers/fleet.service';
import { featureOf } from '../../fleet/hook/hook-features';
import { type Caller, userNameOf } from '../../gateway/http/caller';
import { Problem } from '../../gateway/http/problem';
import { type Answerer, isSubmitter, type PendingInput } from '../../jenkins/client/input-calls';
import type { JenkinsClient } from '../../jenkins/client/jenkins-client';
import { JenkinsError } from '../../jenkins/jenkins-error';
import type { ExecutionRef } from '../../jenkins/syntax/job-name';
import { checkValues, type ParameterValues } from '../../jobs/parameters';
import { JobVersionsService } from '../../jobs/versions/job-versions.service';
import { listed } from '../../platform/text/words';
import type { InputPage, InputPath } from './inputs.dto';

const HOOK_WAIT_MS = 10_000;

/** As in Jenkins, an administrator may answer any input, and everyone is in the group `authenticated`. */
function mayAnswer({ role, name, groups }: Caller, input: PendingInput): boolean {
  return (
    role === 'admin' || (role === 'submitter' && isSubmitter(input, [userNameOf(name), 'authenticated', ...groups]))
  );
}

const notListed = ({ submitters }: PendingInput) =>
  new Problem(
    403,
    'not_a_submitter',
    `This input is for ${listed(submitters, 20)}. It takes a token with such a name or group, or an admin of the tenant.`,
  );

const lacksPermission = (controller: string, { submitters }: PendingInput) =>
  `The scheduler's Jenkins user on "${controller}" may not answer this input. ` +
  (submitters.length > 0
    ? `It needs the Overall/Administer permission there, or to be one of ${listed(submitters, 20)}.`
    : 'It needs the Job/Build permission there.');

const closed = ({ name, buildId, answeredBy }: BuildInput) =>
  new Problem(
    409,
    'input_closed',
    `The input "${name}" of build ${buildId} ${answeredBy ? `was answered by ${answeredBy}` : 'no longer waits'}. ` +
      "Your answer was not sent. List the build's inputs again: a later one has an id of its own.",
  );

/** Lists and answers the `input` steps at which Pipelines wait. */
@Injectable()
export class InputStepsService {
  constructor(
    private readonly executionAccess: ExecutionAccess,
    private readonly builds: BuildsRepository,
    private readonly inputs: BuildInputsService,
    private readonly parameters: BuildParametersService,
    private readonly versions: JobVersionsService,
    private readonly fleet: FleetService,
  ) {}

  async list(caller: Caller, buildId: number): Promise<InputPage['items']> {
    const attempt = await this.runningAttempt(caller, buildId);
    if (!attempt) return [];
    return this.executionAccess.withExecution(attempt, async (client, ref) => {
      const pending = await this.pending(client, ref, attempt);
      const shown = pending.map(async (input) => ({
        id: input.row.name,
        message: input.message,
        ok: input.ok,
        parameters: input.parameters,
        submitters: input.submitters,
        mayAnswer: mayAnswer(caller, input),
        problem: (await this.jenkinsUserMay(client, attempt, input))
          ? null
          : lacksPermission(attempt.controller, input),
      }));
      return Promise.all(shown);
    });
  }

  async answer(caller: Caller, path: InputPath, answer: InputAnswer, values: ParameterValues = {}): Promise<void> {
    const attempt = await this.runningAttempt(caller, path.id);
    const sent =
      attempt &&
      (await this.executionAccess.withExecution(attempt, async (client, ref) => {
        const pending = await this.pending(client, ref, attempt);
        const named = inputNamed(await this.inputs.ofBuild(path.id), path.input);
        const input = pending.find(({ row }) => row.id === named?.id);
        if (!input) return false;
        if (!mayAnswer(caller, input)) throw notListed(input);
        const texts = await this.checkedValues(path.id, input, values);
        const by = await this.answererOf(caller, attempt);
        if (!(await this.inputs.claimAnswer(input.row, answer, caller.name))) return false;
        try {
          await (answer === 'abort'
            ? client.inputs.abort(ref, input, by)
            : client.inputs.proceed(ref, input, texts, by));
        } catch (error) {
          if (!(error instanceof JenkinsError && error.hadNoEffect)) throw error;
          await this.inputs.releaseAnswer(input.row);
          if (error.status === 404) return false;
          // Jenkins gives this refusal no status or code of its own, only these words.
          if (!error.message.includes('You need to')) throw error;
          throw new Problem(409, 'controller_refused', lacksPermission(attempt.controller, input));
        }
        return true;
      }));
    if (sent) return;
    const known = inputNamed(await this.inputs.ofBuild(path.id), path.input);
    throw known ? closed(known) : Problem.notFound(`input "${path.input}" that waits in build ${path.id}`);
  }

  /** Nothing where only our Jenkins user can answer. Just after a restart, it waits to learn whether that is so. */
  private async answererOf({ name }: Caller, { controllerId, marker }: ExecutedAttempt): Promise<Answerer | undefined> {
    for (const until = performance.now() + HOOK_WAIT_MS; performance.now() < until; await delay(100)) {
      const controller = await this.fleet.get(controllerId);
      const state = controller && featureOf(controller, 'gates')?.state;
      if (state !== 'pending') return state === 'present' ? { by: userNameOf(name), marker } : undefined;
    }
    throw new JenkinsError('unanswered', 'it has yet to get the hook');
  }

  private async runningAttempt({ tenant }: Caller, buildId: number): Promise<ExecutedAttempt | null> {
    const { status } = await this.builds.findOrFail(buildId, tenant);
    return isFinal(status) ? null : this.executionAccess.latestAttempt(tenant, buildId);
  }

  /** The inputs that wait. A script may put a password in a message, so messages are masked as the log is. */
  private async pending(client: JenkinsClient, ref: ExecutionRef, attempt: ExecutedAttempt) {
    const pending = await client.inputs.pending(ref);
    if (pending.length === 0) return [];
    const [build, version] = [
      await this.builds.findOrFail(attempt.buildId),
      await this.versions.get(attempt.versionId),
    ];
    const secrets = [
      ...this.parameters.valuesToMask(build, version),
      ...(await this.parameters.secretsInJob(version)),
      ...(await this.inputs.secretsOf(attempt.buildId)),
    ];
    const hide = async (text: string) => String(await maskInThread(build.tenant, Buffer.from(text), secrets));
    const masked = await Promise.all(pending.map(async (it) => ({ ...it, message: await hide(it.message) })));
    return this.inputs.register(attempt, masked);
  }

  /** The values in the form that Jenkins takes. Passwords among them are stored, so that the log masks them. */
  private async checkedValues(buildId: number, input: PendingInput, values: ParameterValues) {
    checkValues(values, input.parameters);
    const given = input.parameters
      .filter(({ name }) => Object.hasOwn(values, name))
      .map(({ name, type }) => ({ name, type, text: String(values[name]) }));
    const passwords = given.filter(({ type }) => type === 'password').map(({ text }) => text);
    await this.inputs.addSecrets(buildId, passwords);
    return Object.fromEntries(
      given.map(({ name, type, text }) => [name, type === 'boolean' ? text.toLowerCase() : text]),
    );
  }

  private async jenkinsUserMay(client: JenkinsClient, attempt: ExecutedAttempt, input: PendingInput): Promise<boolean> {
    if (input.submitters.length === 0) return true;
    // The inventory comes from the script console, which only an administrator may use.
    if ((await this.fleet.get(attempt.controllerId))?.inventory) return true;
    return isSubmitter(input, await client.inputs.ownNames());
  }
}

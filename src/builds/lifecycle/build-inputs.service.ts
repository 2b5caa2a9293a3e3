import { Injectable } from '@nestjs/common';
import type { PendingInput } from '../../jenkins/client/input-calls';
import { Secrets } from '../../platform/crypto/secrets';
import { Clock } from '../../platform/database/clock';
import { Database } from '../../platform/database/database';
import { clip } from '../../platform/text/words';
import type { Attempt } from './attempt.entity';
import type { BuildInput, InputAnswer } from './build-input.entity';
import { BuildInputsRepository } from './build-inputs.repository';

/** Longer than a request to a controller can take. An input that still waits by then never got its answer. */
const ANSWER_TIMEOUT_MS = 30_000;

/** Jenkins capitalises the id that a script gives, so callers may spell it either way. */
export const inputNamed = (inputs: BuildInput[], name: string): BuildInput | undefined =>
  inputs.find((it) => it.name === name) ?? inputs.find((it) => it.name.toLowerCase() === name.toLowerCase());

function unusedName(inputs: BuildInput[], jenkinsId: string): string {
  let name = clip(jenkinsId, 900);
  for (let count = 2; inputNamed(inputs, name); count++) name = `${clip(jenkinsId, 900)}~${count}`;
  return name;
}

/**
 * Records builds' pauses at `input` steps, and their answers.
 *
 * Jenkins gives successive `input` steps the same id, so an answer that comes late would reach the next one. Here each
 * pause gets a name of its own: Jenkins' id the first time, and then `Id~2`, `Id~3` and so on.
 */
@Injectable()
export class BuildInputsService {
  constructor(
    private readonly database: Database,
    private readonly repository: BuildInputsRepository,
    private readonly secrets: Secrets,
    private readonly clock: Clock,
  ) {}

  ofBuild(buildId: number): Promise<BuildInput[]> {
    return this.repository.ofBuild(buildId);
  }

  /** Gives each pause its row, which is made when the pause is first seen. */
  async register(
    { id: attemptId, buildId }: Attempt,
    pending: PendingInput[],
  ): Promise<(PendingInput & { row: BuildInput })[]> {
    const rowOf = (rows: BuildInput[], { pauseKey }: PendingInput) =>
      rows.find((row) => row.attemptId === attemptId && row.pauseKey === pauseKey);
    let rows = pending.length > 0 ? await this.ofBuild(buildId) : [];
    if (pending.some((input) => !rowOf(rows, input))) {
      rows = await this.database.transaction(async (tx) => {
        // Under a lock, so that no two pauses get one name.
        const all = await this.repository.lockOfBuild(tx, buildId);
        for (const input of pending.filter((each) => !rowOf(all, each))) {
          const named = { name: unusedName(all, input.id), message: clip(input.message, 1000) };
          all.push(await this.repository.insert(tx, { buildId, attemptId, pauseKey: input.pauseKey, ...named }));
        }
        return all;
      });
    }
    return pending.map((input) => ({ ...input, row: rowOf(rows, input) as BuildInput }));
  }

  /** Stores the answer to an input that was just seen waiting. False if another answer is on its way. */
  claimAnswer({ id }: BuildInput, answer: InputAnswer, answeredBy: string): Promise<boolean> {
    const changes = { answer, answeredBy, answeredAt: this.clock.now() };
    return this.repository.answerUnlessAnsweredSince(id, changes, this.clock.in(-ANSWER_TIMEOUT_MS));
  }

  /** Withdraws a stored answer that Jenkins did not take. */
  async releaseAnswer({ id }: BuildInput): Promise<void> {
    await this.repository.clearAnswer(id);
  }

  /** Stores passwords that are about to answer an input step, so that the log can hide them. */
  async addSecrets(buildId: number, values: string[]): Promise<void> {
    await this.database.transaction(async (tx) => {
      for (const value of values) await this.repository.addSecret(tx, buildId, await this.secrets.encrypt(tx, value));
    });
  }

  async secretsOf(buildId: number): Promise<string[]> {
    return (await this.repository.encryptedSecretsOf(buildId)).map((secret) => this.secrets.decrypt(secret));
  }
}

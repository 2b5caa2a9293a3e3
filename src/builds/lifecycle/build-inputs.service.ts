import { Injectable } from '@nestjs/common';
import type { PendingInput } from '../../jenkins/client/input-calls';
import { Clock } from '../../platform/database/clock';
import { Database } from '../../platform/database/database';
import { clip } from '../../platform/text/words';
import type { Attempt } from './attempt.entity';

/** Longer than a request to a controller can take. An input that still waits by then never got its answer. */
const ANSWER_TIMEOUT_MS = 30_000;

export const INPUT_ANSWERS = ['proceed', 'abort'] as const;
export type InputAnswer = (typeof INPUT_ANSWERS)[number];

/** A row of `build_inputs`: one pause of a build at an `input` step. */
export interface BuildInput {
  id: number;
  buildId: number;
  attemptId: number;
  pauseKey: string;
  name: string;
  message: string;
  answer: InputAnswer | null;
  answeredBy: string | null;
  answeredAt: Date | null;
}

export const SELECT_ANSWERED_INPUTS =
  'SELECT * FROM build_inputs WHERE buildId IN (?) AND answer IS NOT NULL ORDER BY answeredAt, id';
const SELECT_INPUTS = 'SELECT * FROM build_inputs WHERE buildId = ?';

/** Jenkins capitalises the id that a script gives, so callers may spell it either way. */
export const inputNamed = (inputs: BuildInput[], name: string): BuildInput | undefined =>
  inputs.find((it) => it.name === name) ?? inputs.find((it) => it.name.toLowerCase() === name.toLowerCase());

function freeName(inputs: BuildInput[], jenkinsId: string): string {
  let name = clip(jenkinsId, 900);
  for (let count = 2; inputNamed(inputs, name); count++) name = `${clip(jenkinsId, 900)}~${count}`;
  return name;
}

/**
 * Jenkins gives successive `input` steps the same id, so an answer that comes late would reach the next one. Here each
 * pause gets a name of its own: Jenkins' id the first time, and then `Id~2`, `Id~3` and so on.
 */
@Injectable()
export class BuildInputsService {
  constructor(
    private readonly database: Database,
    private readonly clock: Clock,
  ) {}

  ofBuild(buildId: number): Promise<BuildInput[]> {
    return this.database.rows(SELECT_INPUTS, [buildId]);
  }

  /** Gives each pause its row, which is made when the pause is first seen. */
  async register(
    { id: attemptId, buildId }: Attempt,
    pending: PendingInput[],
  ): Promise<(PendingInput & { row: BuildInput })[]> {
    const among = (rows: BuildInput[], { pauseKey }: PendingInput) =>
      rows.find((row) => row.attemptId === attemptId && row.pauseKey === pauseKey);
    let rows = pending.length > 0 ? await this.ofBuild(buildId) : [];
    if (pending.some((input) => !among(rows, input))) {
      rows = await this.database.transaction(async (tx) => {
        // Callers take turns, so that no two pauses get one name.
        await tx.rows('SELECT id FROM builds WHERE id = ? FOR UPDATE', [buildId]);
        const all = await tx.rows<BuildInput>(SELECT_INPUTS, [buildId]);
        for (const input of pending.filter((each) => !among(all, each))) {
          const named = { name: freeName(all, input.id), message: clip(input.message, 1000) };
          const row = { buildId, attemptId, pauseKey: input.pauseKey, ...named };
          const id = await tx.insert('build_inputs', [row]);
          all.push({ id, ...row, answer: null, answeredBy: null, answeredAt: null });
        }
        return all;
      });
    }
    return pending.map((input) => ({ ...input, row: among(rows, input) as BuildInput }));
  }

  /** Stores the answer to an input that was just seen waiting. False if another answer is on its way. */
  claimAnswer({ id }: BuildInput, answer: InputAnswer, answeredBy: string): Promise<boolean> {
    const changes = { answer, answeredBy, answeredAt: this.clock.now() };
    return this.database.update('build_inputs', changes, 'id = ? AND (answeredAt IS NULL OR answeredAt < ?)', [
      id,
      this.clock.in(-ANSWER_TIMEOUT_MS),
    ]);
  }

  /** For an answer that Jenkins did not take. */
  async releaseAnswer({ id }: BuildInput): Promise<void> {
    await this.database.update('build_inputs', { answer: null, answeredBy: null, answeredAt: null }, 'id = ?', [id]);
  }
}

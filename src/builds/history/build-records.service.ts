import { Injectable } from '@nestjs/common';
import type { JenkinsResult } from '../../jenkins/client/execution-calls';
import { type RunDetails, withinBytes } from '../../jenkins/client/run-details';
import { Secrets } from '../../platform/crypto/secrets';
import type { Transaction } from '../../platform/database/transaction';
import { MB } from '../../platform/util/sizes';
import type { BuildRecord } from './build-record.entity';
import { BuildRecordsRepository } from './build-records.repository';
import type { SourceBuild } from './source-build';

/** The most that is stored of a run's changes, and of its variables. More is read from its controller when a script asks. */
const MOST_BYTES = MB;

/** A build of the fleet has its address, parameters and causes in its own row. */
export type RecordedDetails = RunDetails & Partial<SourceBuild['details']>;

/** Stores and opens the records of builds. */
@Injectable()
export class BuildRecordsService {
  constructor(
    private readonly records: BuildRecordsRepository,
    private readonly secrets: Secrets,
  ) {}

  async add(
    tx: Transaction,
    { jobId, buildId }: { jobId: number; buildId: number },
    result: JenkinsResult,
    details: RunDetails | null,
  ): Promise<void> {
    const columns = await this.columnsOf(tx, details);
    await this.records.add(tx, [{ jobId, buildId, number: null, lastTrialId: null, result, ...columns }]);
  }

  async replaceOfSource(
    tx: Transaction,
    { jobId, adoptedBy }: Pick<BuildRecord, 'jobId' | 'adoptedBy'>,
    lastTrialId: number,
    builds: SourceBuild[],
  ): Promise<void> {
    // If a cut-over was undone and the source has built nothing since, the fleet's builds are still the latest.
    const [known] = await this.records.ofSource(jobId, tx);
    if (known && builds.every(({ number }) => number <= known.number)) return;
    await this.records.deleteOfSource(tx, jobId);
    const rows = [];
    for (const { number, result, details } of builds)
      rows.push({ jobId, buildId: null, number, lastTrialId, result, ...(await this.columnsOf(tx, details)) });
    await this.records.add(tx, rows);
    await this.records.setAdopter(tx, jobId, adoptedBy);
  }

  detailsOf(record?: BuildRecord): RecordedDetails | null {
    return record?.details ? (JSON.parse(this.secrets.decrypt(record.details)) as RecordedDetails) : null;
  }

  private async columnsOf(tx: Transaction, details: RunDetails | null) {
    return {
      displayName: details?.displayName ?? null,
      details: details && (await this.secrets.encrypt(tx, JSON.stringify(withinBytes(details, MOST_BYTES)))),
    };
  }
}

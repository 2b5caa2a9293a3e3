import { Injectable } from '@nestjs/common';
import type { Need } from '../../../fleet/capabilities/needs';
import { jobNameKey } from '../../../jenkins/syntax/job-name';
import { needsOfBuild } from '../../../jobs/controller-fit';
import { JobVersionsService } from '../../../jobs/versions/job-versions.service';
import { digest } from '../../../platform/crypto/digest';
import { TtlCache } from '../../../platform/util/ttl-cache';
import type { ReportName } from './report-name.entity';
import { ReportNameRepository } from './report-name.repository';

const CACHE_MS = 60_000;

export interface NamesByNumber {
  /** Greater than every number in use. */
  size: number;
  controllers: Map<number, string>;
  requirements: Map<number, Need[]>;
}

/**
 * Numbers controllers and requirements for use in packed facts. A controller that returns under its name keeps its
 * history.
 */
@Injectable()
export class NameDictionary {
  private readonly numbers = new TtlCache<string, number>(CACHE_MS);

  constructor(
    private readonly repository: ReportNameRepository,
    private readonly versions: JobVersionsService,
  ) {}

  controllerNumber(name: string): Promise<number> {
    return this.numbers.get(`controller ${name}`, () => this.numberOf('controller', jobNameKey(name), name));
  }

  requirementNumber({ versionId, requires }: { versionId: number; requires: string }): Promise<number> {
    return this.numbers.get(`${versionId} ${requires}`, async () => {
      const text = JSON.stringify(needsOfBuild(await this.versions.get(versionId), requires));
      return this.numberOf('requirement', text, text);
    });
  }

  async readAll(): Promise<NamesByNumber> {
    const rows = await this.repository.findAll();
    const ofKind = (wanted: ReportName['kind']) => rows.filter(({ kind }) => kind === wanted);
    return {
      size: (rows.at(-1)?.id ?? 0) + 1,
      controllers: new Map(ofKind('controller').map(({ id, text }) => [id, text])),
      requirements: new Map(ofKind('requirement').map(({ id, text }) => [id, JSON.parse(text) as Need[]])),
    };
  }

  private async numberOf(kind: ReportName['kind'], key: string, text: string): Promise<number> {
    const name = { digest: digest(kind, key), kind, text };
    for (;;) {
      const id = await this.repository.findIdByDigest(name.digest);
      if (id !== undefined) return id;
      await this.repository.insertIfAbsent(name);
    }
  }
}

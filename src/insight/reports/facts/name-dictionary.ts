import { Injectable } from '@nestjs/common';
import type { Need } from '../../../fleet/capabilities/needs';
import { jobNameKey } from '../../../jenkins/syntax/job-name';
import { JobVersionsService } from '../../../jobs/versions/job-versions.service';
import { needsOfBuild } from '../../../jobs/controller-fit';
import { Database } from '../../../platform/database/database';
import { digest } from '../../../platform/crypto/digest';
import { TtlCache } from '../../../platform/util/ttl-cache';

const CACHE_MS = 60_000;

export interface NamesByNumber {
  /** Above every number. */
  size: number;
  controllers: Map<number, string>;
  requirements: Map<number, Need[]>;
}

/** Gives controllers and requirements their numbers in facts. A controller that returns under its name keeps its history. */
@Injectable()
export class NameDictionary {
  private readonly numbers = new TtlCache<string, number>(CACHE_MS);

  constructor(
    private readonly database: Database,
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
    const rows = await this.database.rows<{ id: number; kind: string; text: string }>(
      'SELECT id, kind, text FROM report_names ORDER BY id',
    );
    const of = (wanted: string) => rows.filter(({ kind }) => kind === wanted);
    return {
      size: (rows.at(-1)?.id ?? 0) + 1,
      controllers: new Map(of('controller').map(({ id, text }) => [id, text])),
      requirements: new Map(of('requirement').map(({ id, text }) => [id, JSON.parse(text) as Need[]])),
    };
  }

  private async numberOf(kind: string, key: string, text: string): Promise<number> {
    const row = { digest: digest(kind, key), kind, text };
    for (;;) {
      const [known] = await this.database.rows<{ id: number }>('SELECT id FROM report_names WHERE digest = ?', [
        row.digest,
      ]);
      if (known) return known.id;
      await this.database.execute(
        'INSERT INTO report_names (digest, kind, text) VALUES (?) ON DUPLICATE KEY UPDATE id = id',
        [Object.values(row)],
      );
    }
  }
}

import { Injectable } from '@nestjs/common';
import { BuildRecordsService } from '../../builds/history/build-records.service';
import { Problem } from '../../gateway/http/problem';
import { refuseOnStandby } from '../../gateway/http/refuse-on-standby';
import { JobEditor } from '../../jobs/job-editor';
import { JobsRepository } from '../../jobs/jobs.repository';
import { Database } from '../../platform/database/database';
import { Standby } from '../../platform/leadership/standby';
import type { CutoverStage, StageBody } from './import.dto';
import { ImportQueries } from './import.queries';
import { ImportsService } from './imports.service';

/**
 * The stages from which each stage can be entered. Each step may be repeated, and either direction may be reversed
 * halfway.
 */
const REACHED_FROM: Record<CutoverStage, CutoverStage[]> = {
  leaving: ['imported', 'leaving', 'returning'],
  moved: ['leaving', 'moved'],
  returning: ['leaving', 'moved', 'returning'],
  imported: ['returning', 'imported'],
};

/**
 * The scheduler's side of a cut-over and of its undoing; `jsched cutover` does the source's side. The stage that says
 * "under way" is stored before the job changes, and the stage that says "done" after, so an interrupted step can be
 * repeated.
 */
@Injectable()
export class CutoverService {
  constructor(
    private readonly imports: ImportsService,
    private readonly editor: JobEditor,
    private readonly jobs: JobsRepository,
    private readonly queries: ImportQueries,
    private readonly records: BuildRecordsService,
    private readonly database: Database,
    private readonly standby: Standby,
  ) {}

  async enterStage(
    tenant: string,
    name: string,
    { stage, disabled, nextBuildNumber, builds }: StageBody,
  ): Promise<void> {
    // Refused on standby, or the command would go on to change the source.
    refuseOnStandby(this.standby);
    const imported = await this.imports.findOrFail(tenant, name);
    if (!REACHED_FROM[stage].includes(imported.stage))
      throw new Problem(
        409,
        'wrong_stage',
        `"${name}" is ${imported.stage}, and can become ${stage} only when it is ${REACHED_FROM[stage].filter((it) => it !== stage).join(' or ')}.`,
      );
    const { job } = imported;
    if (stage === 'leaving') {
      // Only the first step records `disabled`: in a later one, the cut-over itself may have disabled the job at the
      // source.
      await this.imports.change(imported, { stage, ...(imported.stage === 'imported' && { staysDisabled: disabled }) });
    } else if (stage === 'returning') {
      await this.imports.change(imported, {
        stage,
        ...(imported.stage === 'moved' && { staysDisabled: imported.disabled }),
      });
      // The job's triggers stay on, so that a build that still runs starts the jobs downstream of it.
      await this.editor.setDisabled(tenant, job, true);
    } else if (stage !== imported.stage) {
      if (stage === 'moved') {
        await this.jobs.raiseNumber(this.database, imported.jobId, nextBuildNumber);
        const lastTrialId = await this.queries.lastStartedBuildId(imported.jobId);
        const byNumber = new Map(builds.map((build) => [build.number, build]));
        const earlier = [...byNumber.values()].filter(({ number }) => number < nextBuildNumber);
        await this.database.transaction((tx) => this.records.replaceOfSource(tx, imported, lastTrialId, earlier));
        await this.editor.setDisabled(tenant, job, imported.staysDisabled);
      }
      await this.editor.setTriggers(tenant, job, stage === 'moved');
      await this.imports.change(imported, { stage });
    }
  }
}

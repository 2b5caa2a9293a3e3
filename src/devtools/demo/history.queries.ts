import { Build } from '../../builds/lifecycle/build.entity';
import { Controller } from '../../fleet/controllers/controller.entity';
import { Job } from '../../jobs/job.entity';
import type { Sql } from '../../platform/database/sql';

/* Reads what a made-up history refers to. */

export const readJobs = (sql: Sql): Promise<Pick<Job, 'id' | 'name' | 'tenant' | 'versionId' | 'nextNumber'>[]> =>
  sql.manager.find(Job, {
    select: { id: true, name: true, tenant: true, versionId: true, nextNumber: true },
    order: { id: 'ASC' },
  });

export const readControllers = (sql: Sql): Promise<Pick<Controller, 'id' | 'name' | 'url'>[]> =>
  sql.manager.find(Controller, { select: { id: true, name: true, url: true } });

/** 0 if there is no build. */
export const readLastBuildId = async (sql: Sql): Promise<number> => (await sql.manager.maximum(Build, 'id')) ?? 0;

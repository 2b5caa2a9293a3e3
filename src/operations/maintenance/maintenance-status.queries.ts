import { Injectable } from '@nestjs/common';
import type { MaintenanceStatus } from '../../fleet/controllers/maintenance-status';
import { Database } from '../../platform/database/database';

/** Tells the fleet and the health alerts which controllers an operation waits for or is restarting. */
@Injectable()
export class MaintenanceStatusQueries implements MaintenanceStatus {
  constructor(private readonly database: Database) {}

  awaitedControllerIds(): Promise<Set<number>> {
    return this.controllerIds(
      `SELECT s.controllerId FROM operations o STRAIGHT_JOIN operation_steps s ON s.operationId = o.id
       WHERE o.status = 'running' AND o.kind <> 'clean' AND s.phase = 'waiting'`,
    );
  }

  restartingControllerIds(): Promise<Set<number>> {
    return this.controllerIds(
      `SELECT c.id AS controllerId FROM controllers c
       WHERE EXISTS (SELECT 1 FROM operation_steps s WHERE s.controllerId = c.id AND s.phase = 'restarting')`,
    );
  }

  private async controllerIds(statement: string): Promise<Set<number>> {
    const rows = await this.database.rows<{ controllerId: number }>(statement);
    return new Set(rows.map(({ controllerId }) => controllerId));
  }
}

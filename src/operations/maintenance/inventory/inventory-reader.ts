import { Injectable } from '@nestjs/common';
import { Controller } from '../../../fleet/controllers/controller.entity';
import { FleetService } from '../../../fleet/controllers/fleet.service';
import { readDiskAndInventory } from '../../../fleet/controllers/read-disk-and-inventory';
import { Clock } from '../../../platform/database/clock';
import { Database } from '../../../platform/database/database';

/** Reads what a controller has, and stores it. Any instance may, as a newer look soon corrects an older. */
@Injectable()
export class InventoryReader {
  constructor(
    private readonly fleet: FleetService,
    private readonly database: Database,
    private readonly clock: Clock,
  ) {}

  /** Returns the controller as it now stands. */
  async refresh(controller: Controller): Promise<Controller> {
    const { id, revision } = controller;
    const client = this.fleet.client(controller);
    const found = {
      ...(await readDiskAndInventory(client, this.clock.now())),
      plugins: await client.controller.plugins(),
    };
    await this.database.manager.update(Controller, { id, revision }, found);
    this.fleet.announceChange(id);
    return { ...controller, ...found };
  }
}

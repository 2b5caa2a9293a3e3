import { Injectable } from '@nestjs/common';
import { Database } from '../../platform/database/database';
import type { Transaction } from '../../platform/database/transaction';
import { type FleetSettings, withFleetDefaults } from './fleet-settings';
import { FleetSettingsRow } from './fleet-settings.entity';

const THE_ROW = { singleton: 1 };

/** The table `fleet_settings`. Its reads fill in the defaults. */
@Injectable()
export class FleetSettingsRepository {
  constructor(private readonly database: Database) {}

  async read(): Promise<FleetSettings> {
    const [row] = await this.database.manager.find(FleetSettingsRow);
    return withFleetDefaults(row?.settings);
  }

  async lock(tx: Transaction): Promise<FleetSettings> {
    const [row] = await tx.entities(FleetSettingsRow, 'SELECT settings FROM fleet_settings FOR UPDATE');
    return withFleetDefaults(row?.settings);
  }

  async save(tx: Transaction, settings: FleetSettings): Promise<void> {
    await tx.manager.update(FleetSettingsRow, THE_ROW, { settings });
  }
}

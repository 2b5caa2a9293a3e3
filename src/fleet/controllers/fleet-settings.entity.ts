import { Column, Entity, PrimaryColumn } from 'typeorm';
import type { FleetSettings } from './fleet-settings';

/** The one row that holds the fleet's settings. */
@Entity('fleet_settings')
export class FleetSettingsRow {
  @PrimaryColumn('tinyint') singleton!: number;
  /** Empty until an operator first saves. */
  @Column('simple-json') settings!: Partial<FleetSettings>;
}

import { Module } from '@nestjs/common';
import { MaintenanceStatusQueries } from './maintenance-status.queries';

/** What app.module.ts binds to the fleet's `MaintenanceStatus`. */
@Module({ providers: [MaintenanceStatusQueries], exports: [MaintenanceStatusQueries] })
export class MaintenanceStatusModule {}

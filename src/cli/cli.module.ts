import { Module } from '@nestjs/common';
import { ApiClient } from './client/api';
import { AlertsCommand } from './commands/alerts.command';
import { ApplyCommand } from './commands/apply.command';
import { AuditCommand } from './commands/audit.command';
import { BuildCommand } from './commands/build.command';
import { BuildsCommand } from './commands/builds.command';
import { ControllersCommand } from './commands/controllers.command';
import { DoctorCommand } from './commands/doctor.command';
import { ControllerDrainer } from './commands/drainer';
import { FleetCommand } from './commands/fleet.command';
import { BuildFollower } from './commands/follower';
import { HeldCommand } from './commands/held.command';
import { HookCommand } from './commands/hook.command';
import { JobsCommand } from './commands/jobs.command';
import { KeysCommand } from './commands/keys.command';
import { OperationFollower } from './commands/operation-follower';
import { OperationsCommand } from './commands/operations.command';
import { DispatchPauser } from './commands/pauser';
import { PluginsCommand } from './commands/plugins.command';
import { PoolsCommand } from './commands/pools.command';
import { QueueCommand } from './commands/queue.command';
import { ReportCommand } from './commands/report.command';
import { SettingsSaver } from './commands/saver';
import { SchedulingCommand } from './commands/scheduling.command';
import { ControllerSelector } from './commands/selector';
import { StandbyCommand } from './commands/standby.command';
import { TenantsCommand } from './commands/tenants.command';
import { TimeZoneCommand } from './commands/time-zone.command';
import { TokensCommand } from './commands/tokens.command';
import { WebhooksCommand } from './commands/webhooks.command';
import { WhoamiCommand } from './commands/whoami.command';
import { WhyCommand } from './commands/why.command';
import { DatabaseCommand } from './database/database.command';
import { DemoCommand } from './demo/demo.command';
import { CutoverCommand } from './migration/cutover.command';
import { ExportCommand } from './migration/export.command';
import { ImportCommand } from './migration/import.command';
import { ControllerReleaser } from './migration/releaser';
import { Program } from './program';
import { ServeCommand } from './serve.command';
import { SimulateCommand } from './simulate.command';
import { Output } from './terminal/output';

/** In the order of `--help`. All are loaded at every start, so one that needs the server imports it when it runs. */
const COMMANDS = [
  ServeCommand,
  DoctorCommand,
  DemoCommand,
  SimulateCommand,
  BuildCommand,
  ApplyCommand,
  BuildsCommand,
  WhyCommand,
  QueueCommand,
  HeldCommand,
  StandbyCommand,
  TimeZoneCommand,
  SchedulingCommand,
  JobsCommand,
  ControllersCommand,
  PoolsCommand,
  ImportCommand,
  CutoverCommand,
  ExportCommand,
  HookCommand,
  PluginsCommand,
  OperationsCommand,
  FleetCommand,
  TenantsCommand,
  TokensCommand,
  WebhooksCommand,
  KeysCommand,
  ReportCommand,
  AlertsCommand,
  AuditCommand,
  DatabaseCommand,
  WhoamiCommand,
];

const HELPERS = [
  BuildFollower,
  OperationFollower,
  SettingsSaver,
  DispatchPauser,
  ControllerSelector,
  ControllerDrainer,
  ControllerReleaser,
];

@Module({ providers: [Program, ApiClient, Output, ...HELPERS, ...COMMANDS] })
export class CliModule {}

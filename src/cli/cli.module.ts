import { Module } from '@nestjs/common';
import { ApplyCommand } from './apply/apply.command';
import { ApiClient } from './client/api-client';
import { SettingsSaver } from './client/settings-saver';
import { BuildFollower } from './commands/builds/build-follower';
import { BuildCommand } from './commands/builds/build.command';
import { BuildsCommand } from './commands/builds/builds.command';
import { DemoCommand } from './commands/devtools/demo.command';
import { SimulateCommand } from './commands/devtools/simulate.command';
import { ControllerDrainer } from './commands/fleet/controller-drainer';
import { ControllerSelector } from './commands/fleet/controller-selector';
import { ControllersCommand } from './commands/fleet/controllers.command';
import { FleetCommand } from './commands/fleet/fleet.command';
import { HookCommand } from './commands/fleet/hook.command';
import { PoolsCommand } from './commands/fleet/pools.command';
import { ControllerReleaser } from './commands/import/controller-releaser';
import { CutoverCommand } from './commands/import/cutover.command';
import { ExportCommand } from './commands/import/export.command';
import { ImportCommand } from './commands/import/import.command';
import { DatabaseCommand } from './commands/installation/database.command';
import { DoctorCommand } from './commands/installation/doctor.command';
import { HeldCommand } from './commands/installation/held.command';
import { KeysCommand } from './commands/installation/keys.command';
import { StandbyCommand } from './commands/installation/standby.command';
import { JobsCommand } from './commands/jobs/jobs.command';
import { TimeZoneCommand } from './commands/jobs/time-zone.command';
import { OperationFollower } from './commands/maintenance/operation-follower';
import { OperationsCommand } from './commands/maintenance/operations.command';
import { PluginsCommand } from './commands/maintenance/plugins.command';
import { AlertsCommand } from './commands/monitoring/alerts.command';
import { AuditCommand } from './commands/monitoring/audit.command';
import { ReportCommand } from './commands/monitoring/report.command';
import { DispatchPauser } from './commands/queue/dispatch-pauser';
import { LocksCommand } from './commands/queue/locks.command';
import { QueueCommand } from './commands/queue/queue.command';
import { ResourcesCommand } from './commands/queue/resources.command';
import { SchedulingCommand } from './commands/queue/scheduling.command';
import { ThrottlesCommand } from './commands/queue/throttles.command';
import { WhyCommand } from './commands/queue/why.command';
import { TenantsCommand } from './commands/tenants/tenants.command';
import { TokensCommand } from './commands/tenants/tokens.command';
import { WebhooksCommand } from './commands/tenants/webhooks.command';
import { WhoamiCommand } from './commands/tenants/whoami.command';
import { Program } from './program';
import { ServeCommand } from './serve.command';
import { Output } from './terminal/output';

/**
 * In the order of `--help`. All commands are loaded at every start, so one that needs the server's modules imports them
 * only when it runs.
 */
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
  LocksCommand,
  ResourcesCommand,
  HeldCommand,
  StandbyCommand,
  TimeZoneCommand,
  SchedulingCommand,
  ThrottlesCommand,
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

/** The `jsched` command line. */
@Module({ providers: [Program, ApiClient, Output, ...HELPERS, ...COMMANDS] })
export class CliModule {}

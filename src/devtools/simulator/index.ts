export type { Clock } from './clock';
export { DEFAULT_PLUGINS } from './config/plugins';
export type { Backup } from './disk';
export type { EndedBy, RecordedExecution, RecordedHold, RecordedTrigger } from './activity-record';
export type {
  InjectedFaults as Faults,
  HookOptions,
  SimulatedPluginRelease as PluginRelease,
  SeenRequest,
  SimulatorSetup as Setup,
  SimulatorOptions,
} from './options';

/* What tests, benchmarks and commands use of the simulator. */
export { pluginFile } from './plugins/hpi';
export { SimulatedJenkins } from './simulated-jenkins';
export { NEWEST_VERSION, OLDEST_VERSION } from './versions';

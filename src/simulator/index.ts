export type { Clock } from './clock';
export { DEFAULT_PLUGINS } from './config/plugins';
export type { Backup } from './disk';
export type { EndedBy, Execution, Trigger } from './ledger';
export type { Faults, HookOptions, PluginRelease, SeenRequest, Setup, SimulatorOptions } from './options';
export { pluginFile } from './plugins/hpi';
export { SimulatedJenkins } from './simulated-jenkins';

import type * as tasks from './config-tasks';
import { ThreadedModule } from '../platform/threads/threaded-module';

export type ConfigTasks = typeof tasks;

/** How an instance works on a `config.xml`, a script or a timer. Its main thread parses none of the first two. */
export const configs = new ThreadedModule<ConfigTasks>('workers/config-tasks');

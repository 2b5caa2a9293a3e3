import type { DoctorCheck } from './check';
import { artifacts } from './checks/artifacts';
import { clocks } from './checks/clocks';
import { controllers } from './checks/controllers';
import { database } from './checks/database';
import { grants } from './checks/grants';
import { hook } from './checks/hook';
import { key } from './checks/key';
import { loops } from './checks/loops';
import { machine } from './checks/machine';
import { pools } from './checks/pools';
import { redis } from './checks/redis';
import { risks } from './checks/risks';
import { schema } from './checks/schema';
import { settings } from './checks/settings';
import { standby } from './checks/standby';
import { trust } from './checks/trust';

/** The checks run side by side, and are shown in this order. */
export const DOCTOR_CHECKS: DoctorCheck[] = [
  settings,
  risks,
  machine,
  database,
  grants,
  schema,
  key,
  standby,
  loops,
  redis,
  clocks,
  controllers,
  hook,
  trust,
  artifacts,
  pools,
];

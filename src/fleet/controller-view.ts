import type { Caller } from '../gateway/caller';
import { iso } from '../gateway/fields';
import { ALL_JOBS, type Controller } from './controller.entity';
import type { ControllerDto } from './fleet.dto';
import { holdOn } from './holds';

const PLUGINS_HIDDEN =
  "The user lacks the Overall/SystemRead permission, so the plugins can't be read. A job that needs a missing one is turned away only once it has been pushed.";

export function showController(controller: Controller, caller: Caller, now: Date): ControllerDto {
  const { name, url, username, caCertificate, capabilities, state, problem, drained, paused, version, plugins } =
    controller;
  const hold = holdOn(controller, ALL_JOBS, now);
  return {
    name,
    url,
    username,
    caCertificate,
    capabilities,
    tenants: controller.tenants?.filter((tenant) => caller.operator || tenant === caller.tenant) ?? null,
    state,
    problem,
    downSince: iso(controller.downSince),
    drained,
    paused,
    keptOut: hold ? { until: hold.until.toISOString(), reason: hold.reason } : null,
    slots: controller.executors,
    version,
    plugins,
    warnings: version && !plugins ? [PLUGINS_HIDDEN] : [],
    createdAt: controller.createdAt.toISOString(),
  };
}

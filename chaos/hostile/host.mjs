// The process of the hostile tenant. It takes one order at a time from hostile.mjs.
import { INPUTS } from './inputs.mjs';
import { Tenant } from './tenant.mjs';

const tenant = await Tenant.create(JSON.parse(process.argv[2]));

async function play({ name, scale }) {
  tenant.statuses = [];
  const sized = (count) => Math.ceil(count * scale);
  const got = await INPUTS[name].play(tenant, sized);
  tenant.tamper = undefined;
  return { name, got, statuses: tenant.statuses };
}

process.on('message', (order) => {
  const work = order.name ? play(order) : tenant.cancelAll().then((leftOpen) => ({ leftOpen }));
  void work.then((result) => process.send(result));
});
process.send({});

import { Relay } from '../../rig/relay.mjs';
import { onCleanup } from './cleanup';

/** A relay in front of a shared store, through which one test can lose it. */
export async function startRelay(storeUrl: string) {
  const relay = await Relay.start(storeUrl);
  onCleanup(() => relay.close());
  return relay;
}

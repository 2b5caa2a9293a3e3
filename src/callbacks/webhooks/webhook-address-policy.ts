import { isIP, type LookupFunction } from 'node:net';
import { callbackify } from 'node:util';
import { Injectable } from '@nestjs/common';
import ipaddr from 'ipaddr.js';
import { buildConnector } from 'undici';
import { Problem } from '../../gateway/http/problem';
import { Settings } from '../../platform/config/settings';
import { NameLookup } from '../../platform/network/name-lookup';

type Ranges = Settings['env']['JSCHED_CALLBACK_ALLOW'];

/** A public address is allowed, and a private address only inside one of the ranges. */
export function isAddressAllowed(address: string, ranges: Ranges): boolean {
  const parsed = ipaddr.process(address);
  return (
    parsed.range() === 'unicast' || ranges.some((range) => range[0].kind() === parsed.kind() && parsed.match(range))
  );
}

class AddressRefused extends Error {
  constructor(address: string) {
    super(`leads to the private address ${address}; an operator can allow its range in JSCHED_CALLBACK_ALLOW`);
  }
}

const LOOKUP_TIMEOUT_MS = 2000;

/** Keeps callers from reaching the private network through our webhooks. */
@Injectable()
export class WebhookAddressPolicy {
  constructor(
    private readonly settings: Settings,
    private readonly names: NameLookup,
  ) {}

  /** A name that doesn't resolve just now passes: every connection is checked again. */
  async check(field: string, url: string, tenant: string): Promise<void> {
    const refusal = await new Promise<unknown>((resolve) => {
      const timer = setTimeout(resolve, LOOKUP_TIMEOUT_MS);
      void this.resolve(tenant, new URL(url).hostname)
        .then(resolve, resolve)
        .finally(() => clearTimeout(timer));
    });
    if (refusal instanceof AddressRefused) throw Problem.field(field, refusal.message, 400, 'address_not_allowed');
  }

  /** Connects to the very addresses that were checked, so a name can't change in between. */
  connector(timeout: number, tenant: string): buildConnector.connector {
    const checkedLookup: LookupFunction = (host, _, done) => callbackify(() => this.resolve(tenant, host))(done);
    const connect = buildConnector({ timeout, lookup: checkedLookup, autoSelectFamily: true });
    return (options, done) => {
      // A literal address is never looked up.
      if (isIP(options.hostname) && !this.allows(options.hostname)) done(new AddressRefused(options.hostname), null);
      else connect(options, done);
    };
  }

  private allows(address: string): boolean {
    return isAddressAllowed(address, this.settings.env.JSCHED_CALLBACK_ALLOW);
  }

  private async resolve(tenant: string, host: string) {
    const addresses = await this.names.addressesOf(`tenant ${tenant}`, host);
    const allowed = addresses.filter(({ address }) => this.allows(address));
    if (allowed.length === 0) throw new AddressRefused(addresses[0]?.address ?? host);
    return allowed;
  }
}

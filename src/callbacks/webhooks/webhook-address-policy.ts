import { isIP, type LookupFunction, type Socket } from 'node:net';
import { callbackify } from 'node:util';
import { Injectable } from '@nestjs/common';
import ipaddr from 'ipaddr.js';
import type { buildConnector } from 'undici';
import { Problem } from '../../gateway/http/problem';
import { Settings } from '../../platform/config/settings';
import { NameLookup } from '../../platform/network/name-lookup';
import { Outbound, tunnellingConnector } from '../../platform/network/outbound';
import type { Destination } from '../../platform/network/proxy-rules';
import { openTunnel, TunnelFailed } from '../../platform/network/tunnel';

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
/** How many of a name's addresses are tried through a proxy. */
const MOST_ADDRESSES = 4;

const withProxyCure = (error: Error) =>
  new Error(`${error.message}; an operator can have the proxy look the name up, by JSCHED_CALLBACK_PROXY_NAMES`);

/** Keeps callers from reaching the private network through our webhooks. */
@Injectable()
export class WebhookAddressPolicy {
  constructor(
    private readonly settings: Settings,
    private readonly names: NameLookup,
    private readonly outbound: Outbound,
  ) {}

  /** A name that doesn't resolve just now passes: every connection is checked again. */
  async check(field: string, url: string, tenant: string): Promise<void> {
    const refusal = await this.refusalOf(tenant, new URL(url).hostname);
    if (refusal) throw Problem.field(field, refusal.message, 400, 'address_not_allowed');
  }

  /** Connects to the very addresses that were checked, through a proxy too, so a name can't change in between. */
  connector(timeout: number, tenant: string): buildConnector.connector {
    const lookup: LookupFunction = (host, _, done) => callbackify(() => this.resolve(tenant, host))(done);
    return tunnellingConnector((to) => this.tunnelTo(tenant, to), { timeout, lookup, autoSelectFamily: true });
  }

  private async tunnelTo(tenant: string, destination: Destination): Promise<Socket | undefined> {
    const { host, port } = destination;
    if (isIP(host)) {
      // A literal address is never looked up.
      if (!this.allows(host)) throw new AddressRefused(host);
      return this.outbound.tunnelTo(destination);
    }
    const proxy = this.outbound.proxyFor(destination);
    if (!proxy) return undefined;
    if (!this.settings.env.JSCHED_CALLBACK_PROXY_NAMES.some((matches) => matches(host, port)))
      return this.tunnelToCheckedAddress(tenant, destination, proxy);
    const refusal = await this.refusalOf(tenant, host);
    if (refusal) throw refusal;
    return openTunnel(proxy, host, port);
  }

  /** The proxy is given an address. Given the name, it could find another address than we did. */
  private async tunnelToCheckedAddress(tenant: string, destination: Destination, proxy: URL) {
    const addresses = await this.resolve(tenant, destination.host).catch((error: Error) =>
      Promise.reject(error instanceof AddressRefused ? error : withProxyCure(error)),
    );
    if (addresses.some(({ address }) => !this.outbound.proxyFor({ ...destination, host: address }))) return undefined;
    let failure: unknown;
    for (const { address } of addresses.slice(0, MOST_ADDRESSES)) {
      const tunnel = await openTunnel(proxy, address, destination.port).catch((error) => void (failure = error));
      if (tunnel) return tunnel;
    }
    // A proxy that has a list of allowed names forbids a bare address.
    throw failure instanceof TunnelFailed && failure.status === 403 ? withProxyCure(failure) : failure;
  }

  /** Undefined also if the name doesn't resolve in time. */
  private async refusalOf(tenant: string, host: string): Promise<AddressRefused | undefined> {
    const outcome = await new Promise<unknown>((resolve) => {
      const timer = setTimeout(resolve, LOOKUP_TIMEOUT_MS);
      void this.resolve(tenant, host)
        .then(resolve, resolve)
        .finally(() => clearTimeout(timer));
    });
    return outcome instanceof AddressRefused ? outcome : undefined;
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

// Sends an instance's look-ups of tenants' names to CHAOS_NAME_SERVER, and not to the machine's servers.
import dns from 'node:dns/promises';

dns.Resolver = class extends dns.Resolver {
  constructor(options) {
    super(options);
    this.setServers([process.env.CHAOS_NAME_SERVER]);
  }
};

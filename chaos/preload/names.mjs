// Sends an instance's look-ups of tenants' names to CHAOS_NAME_SERVER, and not to the machine's servers.
import dns from 'node:dns/promises';

const server = process.env.CHAOS_NAME_SERVER;
if (server) {
  dns.Resolver = class extends dns.Resolver {
    constructor(options) {
      super(options);
      this.setServers([server]);
    }
  };
}

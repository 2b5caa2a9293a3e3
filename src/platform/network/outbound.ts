import { Agent as HttpAgent, type AgentOptions, type ClientRequestArgs } from 'node:http';
import { Agent as HttpsAgent } from 'node:https';
import type { Socket } from 'node:net';
import type { Duplex } from 'node:stream';
import { callbackify } from 'node:util';
import { Agent, buildConnector } from 'undici';
import { bareHost } from './hosts';
import { type Destination, proxyFor, type ProxyRules } from './proxy-rules';
import { openTunnel } from './tunnel';

const CONNECT_TIMEOUT_MS = 10_000;

/** Gives a tunnel to the destination, or undefined if that is to be reached directly. */
type Tunneller = (destination: Destination) => Promise<Socket | undefined>;

/** For undici. `timeout` covers the tunnel and the connection together. */
export function tunnellingConnector(
  tunnelTo: Tunneller,
  options: buildConnector.BuildOptions & { timeout: number },
): buildConnector.connector {
  const connect = buildConnector(options);
  const open = async (asked: buildConnector.Options): Promise<Socket> => {
    const { protocol, hostname: host, port } = asked;
    const httpSocket = await tunnelTo({ protocol, host, port: Number(port || (protocol === 'http:' ? 80 : 443)) });
    if (httpSocket && protocol === 'http:') return httpSocket;
    return new Promise((resolve, reject) =>
      connect({ ...asked, httpSocket }, (error, socket) => (error ? reject(error) : resolve(socket))),
    );
  };
  return (asked, done) => {
    let answer: typeof done | undefined = (...result) => {
      answer = undefined;
      clearTimeout(timer);
      done(...result);
    };
    const late = () => answer?.(new Error(`no connection within ${options.timeout / 1000} s`), null);
    const timer = setTimeout(late, options.timeout);
    open(asked).then(
      (socket) => (answer ? answer(null, socket) : socket.destroy()),
      (error: Error) => answer?.(error, null),
    );
  };
}

/** The way to services outside the site, which is through the proxy if the settings name one. */
export class Outbound {
  /** For addresses that an operator has chosen. */
  readonly dispatcher = new Agent({
    connect: tunnellingConnector((destination) => this.tunnelTo(destination), { timeout: CONNECT_TIMEOUT_MS }),
  });

  constructor(private readonly rules: ProxyRules) {}

  proxyFor(destination: Destination): URL | undefined {
    return proxyFor(this.rules, destination);
  }

  /** Undefined if the destination is reached directly. */
  async tunnelTo(destination: Destination): Promise<Socket | undefined> {
    const proxy = this.proxyFor(destination);
    return proxy && openTunnel(proxy, destination.host, destination.port);
  }

  /** For clients of `node:http`. Undefined if there is no proxy for the protocol. */
  agentFor(protocol: 'http:' | 'https:', options: AgentOptions): HttpAgent | undefined {
    if (!(protocol === 'http:' ? this.rules.http : this.rules.https)) return undefined;
    const agent = protocol === 'http:' ? new HttpAgent(options) : new HttpsAgent(options);
    const connect = agent.createConnection.bind(agent);
    const open = async (asked: ClientRequestArgs) => {
      const socket = await this.tunnelTo({ protocol, host: bareHost(asked.host ?? ''), port: Number(asked.port) });
      return socket && protocol === 'http:' ? socket : connect({ ...asked, socket } as ClientRequestArgs);
    };
    agent.createConnection = (asked, done): undefined => {
      if (done) callbackify(async () => (await open(asked)) as Duplex)(done);
    };
    return agent;
  }
}

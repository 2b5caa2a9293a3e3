import { createRequire } from 'node:module';
import { join, resolve } from 'node:path';
import { Api } from '../support/api';
import { onCleanup } from '../support/cleanup';

/** A version of the scheduler, loaded into this process: the source of this checkout, or the build of another. */
export class Product {
  static readonly today = new Product(join(__dirname, '../..'), 'src');

  readonly package: NodeJS.Require;

  constructor(
    readonly root: string,
    private readonly code = 'dist',
  ) {
    this.package = createRequire(resolve(root, 'package.json'));
  }

  module = (path: string) => this.package(`./${this.code}/${path}`);

  async start(environment: Record<string, string>) {
    const [{ Settings }, { Log }] = ['platform/config/settings', 'platform/logging/log'].map(this.module);
    const errors = [];
    const log = new Log('error', { write: (line: string) => errors.push(JSON.parse(line)) });
    const server = await this.module('start-server').startServer(new Settings(environment), log);
    let stopped: Promise<void>;
    const stop = () => (stopped ??= server.stop());
    onCleanup(stop);
    const api = new Api(server.url, environment.JSCHED_ADMIN_TOKEN);
    return Object.assign(api, { app: server.app, leave: server.leave, stop, errors });
  }
}

import { Command, CommandRunner } from 'nest-commander';
import { stopRequested } from '../signals';

@Command({
  name: 'serve',
  description: 'Run the scheduler. Settings come from the environment and from .env; .env.example lists them.',
})
export class ServeCommand extends CommandRunner {
  async run(): Promise<void> {
    const stopping = stopRequested();
    const { completeEnvironment } = await import('../../platform/embedded/data-dir.js');
    const { KeyHolder } = await import('../../platform/key-holder.js');
    const { Log } = await import('../../platform/log.js');
    const { Settings } = await import('../../platform/settings.js');
    const { startServer } = await import('./start-server.js');
    const stores = await completeEnvironment(process.env);
    try {
      const settings = new Settings(stores.environment);
      const log = new Log(settings.env.JSCHED_LOG_LEVEL);
      const server = await startServer(settings, log);
      log.info('listening', { url: server.url, docs: `${server.url}/docs`, adminTokenFile: stores.adminTokenFile });
      const cause = await Promise.race([stopping, server.app.get(KeyHolder).outdated]);
      await server.stop();
      if (cause instanceof Error) throw cause;
      log.info('stopped');
    } finally {
      await stores.stop();
    }
  }
}

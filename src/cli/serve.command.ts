import { Command, CommandRunner } from 'nest-commander';
import { stopRequested } from './signals';

@Command({
  name: 'serve',
  description: 'Run the scheduler. Settings come from the environment and from .env; .env.example lists them.',
})
export class ServeCommand extends CommandRunner {
  async run(): Promise<void> {
    const stopping = stopRequested();
    const { completeEnvironment } = await import('../platform/embedded/complete-environment.js');
    const { KeyReporter } = await import('../platform/crypto/key-reporter.js');
    const { Log } = await import('../platform/logging/log.js');
    const { Settings, StartError } = await import('../platform/config/settings.js');
    const { startServer } = await import('../start-server.js');
    const stores = await completeEnvironment(process.env);
    try {
      const settings = new Settings(stores.environment);
      const log = new Log(settings.env.JSCHED_LOG_LEVEL);
      for (;;) {
        const server = await startServer(settings, log);
        log.info('listening', { url: server.url, docs: `${server.url}/docs`, adminTokenFile: stores.adminTokenFile });
        const outdated = server.app
          .get(KeyReporter)
          .outdated.then(({ message }) => ({ restored: false, reason: message }));
        const halt = await Promise.race([stopping, server.halted, outdated]);
        log[halt ? 'warn' : 'info'](halt?.restored ? 'starting again' : 'stopping', { cause: halt?.reason });
        if (!halt) await server.leave();
        await server.stop();
        if (!halt) break;
        if (!halt.restored) throw new StartError(halt.reason);
      }
      log.info('stopped');
    } finally {
      await stores.stop();
    }
  }
}

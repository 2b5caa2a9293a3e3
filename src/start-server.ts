import type { AddressInfo } from 'node:net';
import { setTimeout as delay } from 'node:timers/promises';
import type { DynamicModule } from '@nestjs/common';
import { NestFactory } from '@nestjs/core';
import type { NestFastifyApplication } from '@nestjs/platform-fastify';
import { AppModule } from './app.module';
import { serveApiDocs } from './gateway/http/api-docs';
import { GracefulShutdown } from './gateway/http/graceful-shutdown';
import { httpServer } from './gateway/http/http-server';
import { routedUrl } from './interop/jenkins-api/http/routed-url';
import { CloneCheck } from './operations/restore/clone-check';
import { Settings, StartError } from './platform/config/settings';
import { Database } from './platform/database/database';
import type { Halt } from './platform/database/database-identity-check';
import { Leadership } from './platform/leadership/leadership';
import { Standby } from './platform/leadership/standby';
import { Log, messageOf } from './platform/logging/log';

export interface RunningServer {
  app: NestFastifyApplication;
  url: string;
  /** Resolves if the database changes so that this instance can't go on. It must then be stopped. */
  halted: Promise<Halt>;
  /** Hands over the lead, and goes on serving while a balancer learns that it is not ready. */
  leave: () => Promise<void>;
  stop(): Promise<void>;
}

/** Migrates, recovers from a restore, listens, and stands for leader once it is not on standby. */
export async function startServer(settings: Settings, log: Log, extras: DynamicModule[] = []): Promise<RunningServer> {
  const app = await NestFactory.create<NestFastifyApplication>(
    AppModule.with(settings, log, extras),
    httpServer(settings, log, routedUrl),
    {
      logger: log.forNest(),
      bodyParser: false,
      abortOnError: false,
    },
  );
  serveApiDocs(app);
  const server = app.getHttpServer();
  const [shutdown, leadership] = [app.get(GracefulShutdown), app.get(Leadership)];
  const { HOST, PORT, JSCHED_SHUTDOWN_DELAY_MS, JSCHED_SHUTDOWN_GRACE_MS } = settings.env;
  const leave = async () => {
    shutdown.begun = true;
    await Promise.all([leadership.resign(), delay(JSCHED_SHUTDOWN_DELAY_MS)]);
  };
  const stop = () => shutdown.finish(JSCHED_SHUTDOWN_GRACE_MS, () => app.close());
  try {
    await app.get(CloneCheck).start();
    await app.listen(PORT, HOST).catch((error: NodeJS.ErrnoException) => {
      throw error.syscall ? new StartError(`HOST and PORT can't be used: ${messageOf(error)}`) : error;
    });
  } catch (error) {
    await stop();
    throw error;
  }
  settings.env.PORT = (server.address() as AddressInfo).port;
  const standby = app.get(Standby);
  if (standby.active) void standby.ended.then(() => shutdown.begun || leadership.enterElection());
  else leadership.enterElection();
  return { app, url: settings.listenUrl, halted: app.get(Database).identity.changed, leave, stop };
}

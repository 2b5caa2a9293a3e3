import type { AddressInfo } from 'node:net';
import type { DynamicModule } from '@nestjs/common';
import { NestFactory } from '@nestjs/core';
import type { NestFastifyApplication } from '@nestjs/platform-fastify';
import { routedUrl } from '../../compat/paths';
import { serveApiDocs } from '../../gateway/api-docs';
import { httpServer } from '../../gateway/http-server';
import { Leadership } from '../../platform/leadership';
import { Log, messageOf } from '../../platform/log';
import { Settings, StartError } from '../../platform/settings';
import { AppModule } from './app.module';

/** How long requests under way may take at shutdown. */
const DRAIN_MS = 5000;

export interface RunningServer {
  app: NestFastifyApplication;
  url: string;
  stop(): Promise<void>;
}

/** Migrates, listens, and stands for leader. */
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
  const stop = async () => {
    const idle = setInterval(() => server.closeIdleConnections(), 50);
    const overdue = setTimeout(() => server.closeAllConnections(), DRAIN_MS);
    await app.close();
    clearInterval(idle);
    clearTimeout(overdue);
  };
  const { HOST, PORT } = settings.env;
  try {
    await app.listen(PORT, HOST);
  } catch (error) {
    await stop();
    throw (error as NodeJS.ErrnoException).syscall
      ? new StartError(`HOST and PORT can't be used: ${messageOf(error)}`)
      : error;
  }
  settings.env.PORT = (server.address() as AddressInfo).port;
  app.get(Leadership).stand();
  return { app, url: settings.listenUrl, stop };
}

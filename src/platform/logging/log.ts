import type { LoggerService } from '@nestjs/common';
import { type DestinationStream, type Logger, pino } from 'pino';

type Fields = Record<string, unknown>;

export const messageOf = (error: unknown): string => {
  if (error instanceof AggregateError && !error.message) return messageOf(error.errors[0]);
  return error instanceof Error ? error.message : String(error);
};

let stdout: DestinationStream | undefined;

/** The lines of one turn of the event loop share a write. */
function standardOutput(): DestinationStream {
  const output = pino.destination({ sync: true });
  let lines = '';
  const flush = () => {
    if (lines) output.write(lines);
    lines = '';
  };
  process.once('exit', flush);
  return {
    write(line) {
      if (!lines) setImmediate(flush);
      lines += line;
    },
  };
}

/** JSON lines on standard output. */
export class Log {
  readonly pino: Logger;

  constructor(level: string, destination = (stdout ??= standardOutput())) {
    this.pino = pino(
      {
        level,
        timestamp: pino.stdTimeFunctions.isoTime,
        formatters: { level: (label) => ({ level: label }) },
        // A failed query carries its parameters, so an error's own fields are left out.
        serializers: {
          err: (error: unknown) => ({
            message: messageOf(error),
            stack: error instanceof Error ? error.stack : undefined,
          }),
        },
      },
      destination,
    );
  }

  info(message: string, fields: Fields = {}): void {
    this.pino.info(fields, message);
  }

  warn(message: string, fields: Fields = {}): void {
    this.pino.warn(fields, message);
  }

  error(message: string, err: unknown, fields: Fields = {}): void {
    this.pino.error({ ...fields, err }, message);
  }

  /** Nest's own messages; the list of modules and routes is only of use when debugging. */
  forNest(): LoggerService {
    return {
      log: (message: unknown) => this.pino.debug(messageOf(message)),
      warn: (message: unknown) => this.warn(messageOf(message)),
      error: (error: unknown) => this.error(messageOf(error), error),
    };
  }
}

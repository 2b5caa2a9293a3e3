#!/usr/bin/env node
import { existsSync, readFileSync } from 'node:fs';
import { parse } from 'dotenv';
import { CommandFactory } from 'nest-commander';
import { CliModule } from './cli/cli.module';
import { printable } from './cli/terminal/text';
import { EXIT, Failure } from './platform/commands/failure';

async function report(error: Error): Promise<void> {
  if (error instanceof Failure) {
    console.error(error.message.split('\n').map(printable).join('\n'));
    process.exitCode = error.exitCode;
    return;
  }
  const { StartError } = await import('./platform/config/settings.js');
  console.error(error instanceof StartError ? error.message : error);
  process.exitCode = EXIT.fault;
}

async function main(): Promise<void> {
  // The real environment wins over the file.
  const file = existsSync('.env') ? parse(new TextDecoder().decode(readFileSync('.env'))) : {};
  Object.assign(process.env, { ...file, ...process.env });
  await CommandFactory.run(CliModule, { cliName: 'jsched', serviceErrorHandler: report });
}

void main();

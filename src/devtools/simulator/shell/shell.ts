import { posix } from 'node:path';
import { type Bytes, toBytes, toText } from '../bytes';
import type { Environment } from '../execution/environment';
import { type RunThread, Unsupported } from '../execution/run-thread';
import type { Jenkins } from '../model/jenkins';
import { type Command, parseShell, type Redirect, type Word, type WordPart } from './parser';
import { echo, head, printf, seq, test } from './text-commands';

const PROCESS_ID = '4242';
const SECONDS: Record<string, number> = { '': 1, s: 1, m: 60, h: 3600 };

export interface ShellHost {
  jenkins: Jenkins;
  thread: RunThread;
  environment: Environment;
  directory: string;
  print(bytes: Bytes): void;
  /** Takes standard output instead of `print`. */
  capture?: (bytes: Bytes) => void;
}

interface Streams {
  output(bytes: Bytes): void;
  error(bytes: Bytes): void;
  input?: { bytes: Bytes; endless: boolean };
  /** Set for the left side of a pipe, where `yes` can say that its output has no end. */
  repeatOutput?: () => void;
  /** In a condition, `set -e` does not apply. */
  tested?: boolean;
}

/** Unwinds a script at `exit`, or at a failure under `set -e`. */
class Exit extends Error {
  constructor(readonly status: number) {
    super();
  }
}

/** Acts out a script of a few harmless commands, and returns its exit status. Nothing is executed. */
export async function runShell(script: string, host: ShellHost): Promise<number> {
  const interpreter = /^#!(.*)/.exec(script)?.[1] ?? '/bin/sh -xe';
  if (!/\b(ba|da)?sh\b/.test(interpreter)) throw new Unsupported(`the interpreter ${interpreter}`);
  const shell = new Shell(host);
  shell.setOptions(interpreter.split(/\s+/));
  const error = (bytes: Bytes) => host.thread.once(() => host.print(bytes));
  return shell.subshell(parseShell(toBytes(script.replaceAll('\r\n', '\n'))), { output: host.capture ?? error, error });
}

/** The state of one simulated shell, and its commands. */
class Shell {
  private readonly variables: Map<string, Bytes>;
  private directory: string;
  private trace = false;
  private stopOnError = false;
  private status = 0;

  constructor(private readonly host: ShellHost) {
    this.variables = new Map(Object.entries(host.environment).map(([name, value]) => [name, toBytes(value)]));
    this.directory = host.directory;
  }

  setOptions(words: string[]): void {
    for (const word of words.filter((each) => /^[-+]\w+$/.test(each))) {
      if (word.includes('x')) this.trace = word.startsWith('-');
      if (word.includes('e')) this.stopOnError = word.startsWith('-');
    }
  }

  async subshell(commands: Command[], streams: Streams): Promise<number> {
    try {
      return await this.list(commands, streams);
    } catch (error) {
      if (error instanceof Exit) return error.status;
      throw error;
    }
  }

  private async list(commands: Command[], streams: Streams): Promise<number> {
    let status = 0;
    for (const command of commands) status = this.status = await this.command(command, streams);
    return status;
  }

  private async command(command: Command, streams: Streams): Promise<number> {
    const passes = async (condition: Command[]) => (await this.list(condition, { ...streams, tested: true })) === 0;
    switch (command.kind) {
      case 'simple': {
        const status = await this.simple(command.words, command.redirects, streams);
        if (status !== 0 && this.stopOnError && !streams.tested) throw new Exit(status);
        return status;
      }
      case '&&':
      case '||':
        return (await passes([command.left])) === (command.kind === '&&')
          ? this.command(command.right, streams)
          : this.status;
      case '|': {
        const input = { bytes: '', endless: false };
        const output = (bytes: Bytes) => void (input.bytes += bytes);
        await this.subshell([command.left], { ...streams, output, repeatOutput: () => (input.endless = true) });
        return this.command(command.right, { ...streams, input });
      }
      case 'background':
        return 0;
      case 'if':
        return this.list((await passes(command.condition)) ? command.body : command.otherwise, streams);
      case 'for':
        for (const value of await this.fields(command.values, streams)) {
          this.variables.set(command.name, value);
          await this.list(command.body, streams);
        }
        return this.status;
      case 'while':
        while (await passes(command.condition)) {
          await this.list(command.body, streams);
          // An endless loop must not freeze the other controllers in this process.
          await this.host.thread.sleep(this.host.jenkins.lifetime, 1);
        }
        return 0;
    }
  }

  private async simple(words: Word[], redirects: Redirect[], outer: Streams): Promise<number> {
    const assigns = words.every(([first]) => first?.kind === 'text' && !first.quoted && /^\w+=/.test(first.text));
    const args = await this.fields(words, outer, !assigns);
    if (this.trace) outer.error(`+ ${args.join(' ')}\n`);
    const streams = { ...outer };
    for (const { stream, append, target } of redirects) {
      const [name] = target ? await this.fields([target], outer, false) : [];
      const other = (bytes: Bytes) => (stream === 1 ? outer.error(bytes) : streams.output(bytes));
      streams[stream === 1 ? 'output' : 'error'] = name === undefined ? other : this.open(name, append);
    }
    return this.execute(assigns ? ['export', ...args] : args, streams);
  }

  private open(name: Bytes, append: boolean): (bytes: Bytes) => void {
    const { thread, jenkins } = this.host;
    if (name === '/dev/null') return () => undefined;
    const path = this.resolve(name);
    if (!append) thread.once(() => jenkins.files.write(path, ''));
    return (bytes) => thread.once(() => jenkins.files.append(path, bytes));
  }

  private async execute([name = ':', ...args]: Bytes[], streams: Streams): Promise<number> {
    const { thread, jenkins } = this.host;
    const operands = args.filter((each) => !each.startsWith('-'));
    const read = (file: Bytes) => thread.once(() => jenkins.files.read(this.resolve(file)) ?? null);
    const print = (bytes: Bytes) => {
      streams.output(bytes);
      return 0;
    };
    const complain = (message: Bytes) => {
      streams.error(`${name}: ${message}\n`);
      return 1;
    };
    switch (name) {
      case ':':
      case 'true':
      case 'mkdir':
        return 0;
      case 'false':
        return 1;
      case 'echo':
        return print(echo(args));
      case 'printf':
        return print(printf(args));
      case 'seq':
        return print(seq(args));
      case 'pwd':
        return print(`${toBytes(this.directory)}\n`);
      case 'yes':
        if (!streams.repeatOutput) throw new Unsupported('yes outside a pipe to head');
        streams.repeatOutput();
        return print(`${args.join(' ') || 'y'}\n`);
      case 'head':
        return print(head(args, streams.input?.bytes ?? '', streams.input?.endless ?? false));
      case 'cat':
        if (args.length === 0) return print(streams.input?.bytes ?? '');
        for (const file of args) {
          const content = read(file);
          if (content === null) return complain(`${file}: No such file or directory`);
          print(content);
        }
        return 0;
      case 'test':
      case '[':
        return test(name === '[' ? args.slice(0, -1) : args, (file) => read(file) !== null) ? 0 : 1;
      case 'touch':
        for (const file of operands) this.open(file, true)('');
        return 0;
      case 'rm':
        for (const file of operands) thread.once(() => jenkins.files.remove(this.resolve(file)));
        return 0;
      case 'cd':
        this.directory = this.resolve(args[0] ?? '.');
        return 0;
      case 'set':
        this.setOptions(args);
        return 0;
      case 'export':
        for (const [key = '', ...value] of args.map((each) => each.split('='))) {
          if (value.length > 0) this.variables.set(key, value.join('='));
        }
        return 0;
      case 'sleep': {
        const [, amount, unit = ''] = /^(\d+\.?\d*|\.\d+)([smh]?)$/.exec(args.join(' ')) ?? [];
        if (!amount) return complain(args.length > 0 ? `invalid time interval '${args[0]}'` : 'missing operand');
        await thread.sleep(jenkins.lifetime, (Number(amount) * (SECONDS[unit] ?? 1) * 1000) / jenkins.settings.speed);
        return 0;
      }
      case 'exec':
        throw new Exit(await this.execute(args, streams));
      case 'exit':
        throw new Exit(args[0] === undefined ? this.status : /^\d+$/.test(args[0]) ? Number(args[0]) & 0xff : 2);
      default:
        throw new Unsupported(`the shell command ${toText(name)}`);
    }
  }

  private async fields(words: Word[], streams: Streams, split = true): Promise<Bytes[]> {
    const fields: Bytes[] = [];
    for (const word of words) {
      let current: Bytes | undefined;
      for (const part of word) {
        const value = await this.valueOf(part, streams);
        const whole = part.quoted || part.kind === 'text' || !split;
        for (const [index, piece] of (whole ? [value] : value.split(/[ \t\n]+/)).entries()) {
          if (index > 0 && current !== undefined) fields.push(current);
          if (index > 0) current = undefined;
          if (whole || piece) current = (current ?? '') + piece;
        }
      }
      if (current !== undefined) fields.push(current);
    }
    return fields;
  }

  private async valueOf(part: WordPart, streams: Streams): Promise<Bytes> {
    if (part.kind === 'text') return part.text;
    if (part.kind === 'output') {
      let captured = '';
      await this.subshell(part.body, { ...streams, output: (bytes) => void (captured += bytes) });
      return captured.replace(/\n+$/, '');
    }
    if (part.name === '?') return String(this.status);
    if (part.name === '$' || part.name === '!') return PROCESS_ID;
    const value = this.variables.get(part.name) || part.fallback || '';
    return part.length ? String(value.length) : value;
  }

  private resolve(name: Bytes): string {
    return posix.resolve(this.directory, toText(name));
  }
}

import { CommandRunner } from 'nest-commander';
import { Failure } from '../platform/commands/failure';
import { flagOf, type Flags } from './flags/flags';
import type { Commander } from './program';

/* The base classes of the commands, which declare their flags and help texts as data. */

interface Usage {
  flags?: Flags;
  /** What `--help` says after the options. */
  notes?: string;
  /** Command lines, each without the leading `jsched`. */
  examples: string[];
}

interface VerbInfo extends Usage {
  /** The verb's name and arguments, as `get <name> [version]`. */
  syntax: string;
  summary: string;
  method: (...values: unknown[]) => Promise<void>;
}

const VERBS = 'jsched:verbs';

/** Makes a method of a `CommandGroup` one of its subcommands. It is called with the arguments, then the flags. */
export function Verb(syntax: string, summary: string, usage: Usage): MethodDecorator {
  return (group, _, { value: method }) => {
    const earlier: VerbInfo[] = Reflect.getOwnMetadata(VERBS, group) ?? [];
    Reflect.defineMetadata(VERBS, [...earlier, { syntax, summary, method, ...usage }], group);
  };
}

function describe(command: Commander, { flags = {}, notes, examples }: Usage): void {
  for (const [syntax, flag] of Object.entries(flags)) {
    const { about, parse, initial, required = false } = flagOf(flag);
    const option = command.createOption(syntax, about).default(initial).makeOptionMandatory(required);
    if (parse) option.argParser((text: string, earlier: unknown) => parse(text, `${option.long}`, earlier as never));
    command.addOption(option);
  }
  const lines = examples.map((example) => `  jsched ${example}`).join('\n');
  command.configureHelp({ showGlobalOptions: true });
  command.addHelpText('after', `${notes ? `\n${notes}\n` : ''}\nExamples:\n${lines}`);
}

/** A command with no subcommands. */
export abstract class SingleCommand<Options> extends CommandRunner {
  protected abstract readonly usage: Usage;

  override setCommand(command: Commander): this {
    describe(command, this.usage);
    return super.setCommand(command);
  }

  protected get flags(): Options {
    return this.command.opts() as Options;
  }
}

/**
 * A command whose subcommands are its `@Verb` methods. nest-commander's `@SubCommand` would take a class for each verb
 * and a method for each flag.
 */
export abstract class CommandGroup extends CommandRunner {
  /** For a group that overrides `run` to do something without a verb. */
  protected readonly usage: Usage = { examples: [] };

  override setCommand(group: Commander): this {
    const verbs: VerbInfo[] = Reflect.getMetadata(VERBS, this);
    for (const verb of verbs) {
      const command = group.command(verb.syntax).description(verb.summary);
      command.action((...values: unknown[]) => verb.method.apply(this, values));
      describe(command, verb);
    }
    const ofVerbs = verbs.slice(0, 4).flatMap(({ examples }) => examples.slice(0, 1));
    describe(group.addHelpCommand(), { ...this.usage, examples: [...this.usage.examples, ...ofVerbs] });
    return super.setCommand(group);
  }

  /** Reached only when no verb matched. */
  async run([word]: string[]): Promise<void> {
    if (word === undefined) this.command.help({ error: true });
    const verbs = this.command.commands.map((command) => command.name()).join(', ');
    throw new Failure(`"jsched ${this.command.name()}" has no command "${word}". It has: ${verbs}.`);
  }
}

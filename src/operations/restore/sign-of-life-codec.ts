import { Injectable } from '@nestjs/common';
import { Settings } from '../../platform/config/settings';
import { Secrets } from '../../platform/crypto/secrets';
import { Installation } from '../../platform/database/installation';

/** What a leader leaves on each controller, to tell a clone of its database that it is alive. */
export interface SignOfLife {
  serial: number;
  /** The time until the next sign. */
  everyMs: number;
}

/**
 * Reads and writes signs of life. A sign is a line in the description of our Jenkins user, which every user may edit
 * for itself. It is signed, as a build could otherwise forge one and put the whole installation on standby.
 */
@Injectable()
export class SignOfLifeCodec {
  readonly everyMs: number;
  private readonly head: string;
  private readonly line: RegExp;

  constructor(
    installation: Installation,
    settings: Settings,
    private readonly secrets: Secrets,
  ) {
    this.everyMs = settings.env.JSCHED_SIGN_OF_LIFE_MS;
    this.head = `Jenkins Scheduler ${installation.id} drives this controller`;
    this.line = new RegExp(`\\[${this.head}: (\\d+) (\\d+) \\w+\\]`);
  }

  find(description: string): SignOfLife | null {
    const [line, serial, everyMs] = this.line.exec(description) ?? [];
    const sign = { serial: Number(serial), everyMs: Number(everyMs) };
    return line === this.lineOf(sign) ? sign : null;
  }

  /** The rest of the description stays, with the signs of other installations. */
  put(description: string, serial: number): string {
    const line = this.lineOf({ serial, everyMs: this.everyMs });
    return this.line.test(description) ? description.replace(this.line, line) : `${description}\n${line}`.trimStart();
  }

  private lineOf({ serial, everyMs }: SignOfLife): string {
    const text = `${this.head}: ${serial} ${everyMs}`;
    return `[${text} ${this.secrets.sign(text)}]`;
  }
}

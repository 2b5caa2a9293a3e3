import { Injectable } from '@nestjs/common';

/**
 * An instance starts on standby: its database may be a clone of one that another installation runs on. Until that is
 * ruled out it serves the API, but doesn't lead, and changes nothing outside its own database.
 */
@Injectable()
export class Standby {
  /** Why the instance is on standby, as a clause. Null once the standby has ended, which is for good. */
  reason: string | null = 'it has yet to find out whether another installation drives its controllers';
  readonly ended = new Promise<void>((resolve) => (this.announce = resolve));

  private announce!: () => void;

  get active(): boolean {
    return this.reason !== null;
  }

  end(): void {
    this.reason = null;
    this.announce();
  }
}

import { randomUUID } from 'node:crypto';
import { Injectable, type OnModuleInit } from '@nestjs/common';
import { EventEmitter2 } from '@nestjs/event-emitter';
import { Standby } from '../platform/leadership/standby';
import { Background } from '../platform/loops/background';
import { RedisConnection } from '../platform/redis/redis-connection';
import type { EventName, Events, MetricEvents } from './events';

type AllEvents = Events & MetricEvents;

interface Relayed {
  from: string;
  name: EventName;
  payload: unknown;
}

/** Delivers events in this instance at once, and to the others over Redis while that is available. */
@Injectable()
export class EventCenter implements OnModuleInit {
  private readonly instance = randomUUID();
  private readonly channel: string;
  private othersMissedEvents = false;

  constructor(
    private readonly emitter: EventEmitter2,
    private readonly redis: RedisConnection,
    private readonly background: Background,
    private readonly standby: Standby,
  ) {
    this.channel = `${redis.prefix}:events`;
  }

  onModuleInit(): void {
    const subscriber = this.redis.connect();
    subscriber.on('ready', () => {
      subscriber.subscribe(this.channel).then(
        () => this.emitter.emit('relay.resumed', {}),
        () => subscriber.disconnect(true),
      );
    });
    // The others may have had Redis all along, and not know that they missed anything.
    const catchUp = () => this.othersMissedEvents && this.relay('relay.resumed', {});
    this.redis.client.on('ready', catchUp);
    void this.standby.ended.then(catchUp);
    subscriber.on('message', (_channel: string, text: string) => {
      void this.background.run('relaying an event', async () => {
        const { from, name, payload } = JSON.parse(text) as Relayed;
        if (from !== this.instance && !this.standby.active) this.emitter.emit(name, payload);
      });
    });
  }

  emit<Name extends EventName>(name: Name, payload: Events[Name]): void {
    this.relay(name, payload);
    this.emitter.emit(name, payload);
  }

  /** Tells this instance alone. */
  record<Name extends keyof MetricEvents>(name: Name, payload: MetricEvents[Name]): void {
    this.emitter.emit(name, payload);
  }

  /** A listener's failure is logged, and reaches neither the sender nor other listeners. */
  on<Name extends keyof AllEvents>(name: Name, listener: (payload: AllEvents[Name]) => unknown): void {
    this.emitter.on(name, (payload: AllEvents[Name]) => {
      void this.background.run(`handling ${name}`, async () => listener(payload));
    });
  }

  /** Nothing is relayed while Redis is unavailable, or on standby, when the channel may be another installation's. Sweeps make up for it. */
  private relay(name: EventName, payload: unknown): void {
    if (this.standby.active) return void (this.othersMissedEvents = true);
    const relayed: Relayed = { from: this.instance, name, payload };
    if (name === 'relay.resumed') this.othersMissedEvents = false;
    this.redis.client.publish(this.channel, JSON.stringify(relayed)).catch(() => (this.othersMissedEvents = true));
  }
}

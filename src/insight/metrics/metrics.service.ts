import { setTimeout as delay } from 'node:timers/promises';
import { Injectable } from '@nestjs/common';
import type { FastifyReply } from 'fastify';
import type { Gauge } from 'prom-client';
import { Background } from '../../platform/loops/background';
import { BacklogCollector } from './backlog.collector';
import { FleetCollector } from './fleet.collector';
import type { GaugeCollector } from './gauge-collector';
import { InstanceMetrics } from './instance-metrics';
import { LoopMetrics } from './loop-metrics';
import { MetricRegistry } from './metric-registry';
import { processMetrics } from './process-metrics';
import { WebhooksCollector } from './webhooks.collector';

/** Well within the 10 s that Prometheus waits by default. */
const COLLECTOR_TIMEOUT_MS = 4000;

/** Answers a scrape. Gauges that can't be read are left out, because an old value or a 0 would look like the truth. */
@Injectable()
export class MetricsService {
  private readonly collectors: GaugeCollector[];
  private readonly collected: Gauge<'collector'>;

  constructor(
    backlog: BacklogCollector,
    fleet: FleetCollector,
    webhooks: WebhooksCollector,
    private readonly instanceMetrics: InstanceMetrics,
    private readonly loops: LoopMetrics,
    private readonly metrics: MetricRegistry,
    private readonly background: Background,
  ) {
    this.collectors = [backlog, fleet, webhooks];
    this.collected = metrics.gauge('collector_up', "Whether this scrape has the collector's gauges.", 'collector');
  }

  async sendScrape(reply: FastifyReply): Promise<void> {
    const [ofProcess, readings] = await Promise.all([
      processMetrics(),
      Promise.all(this.collectors.map((collector) => this.read(collector))),
    ]);
    // No await from here on, so that scrapes which overlap never see a gauge half set.
    this.collectors.forEach(({ name, gauges }, index) => {
      for (const gauge of gauges) {
        gauge.reset();
        // A reset leaves a gauge without labels at 0.
        gauge.remove({});
      }
      readings[index]?.();
      this.collected.set({ collector: name }, readings[index] ? 1 : 0);
    });
    this.instanceMetrics.update();
    this.loops.update();
    const { registry } = this.metrics;
    await reply.type(registry.contentType).send(`${await registry.metrics()}\n${ofProcess}`);
  }

  private async read(collector: GaugeCollector): Promise<(() => void) | undefined> {
    let reading: (() => void) | undefined;
    await Promise.race([
      this.background.run(`reading the ${collector.name} metrics`, async () => (reading = await collector.read())),
      delay(COLLECTOR_TIMEOUT_MS, undefined, { ref: false }),
    ]);
    return reading;
  }
}

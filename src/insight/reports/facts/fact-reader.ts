import { setImmediate as yieldToEventLoop } from 'node:timers/promises';
import { Injectable } from '@nestjs/common';
import { LRUCache } from 'lru-cache';
import { Clock, DAY_MS } from '../../../platform/database/clock';
import { Database } from '../../../platform/database/database';
import type { TimeWindow } from '../aggregation/periods';
import { dayOf, type Fact, type FactSeries } from './fact-format';
import { factsOf, type FactSource } from './fact-sources';
import { type BlockHeader, FULL_BLOCK_FACTS, ReportBlockRepository } from './report-block.repository';

const MAX_UNCOUNTED_ROWS = 10_000;
const BLOCKS_AT_ONCE = 16;
const CACHE_MB = 64;
const CACHE_MS = 300_000;

/** The facts as they stood at one moment, each exactly once. They can be gone through any number of times. */
export interface FactSnapshot<Kind extends Fact> {
  /** False if too many rows were still uncounted to read them all. */
  complete: boolean;
  /** May also give facts from outside the time window. */
  forEach(visit: (fact: Kind) => void): Promise<void>;
}

/** Reads the facts for a report: those in packed blocks, which may be millions, and those of the rows not yet packed. */
@Injectable()
export class FactReader {
  /** Full blocks never change, and a page of the dashboard asks for several reports of the same days. */
  private readonly fullBlocks = new LRUCache<number, Buffer>({
    maxSize: CACHE_MB * 2 ** 20,
    sizeCalculation: (facts) => facts.length,
    ttl: CACHE_MS,
    ttlAutopurge: true,
  });

  constructor(
    private readonly blocks: ReportBlockRepository,
    private readonly database: Database,
    private readonly clock: Clock,
  ) {}

  async read<Kind extends Fact, Row>(
    source: FactSource<Kind, Row>,
    { since, until }: TimeWindow,
  ): Promise<FactSnapshot<Kind>> {
    const { series } = source;
    const now = this.clock.now();
    // Blocks only grow, so their counts say what they held at the moment at which the uncounted rows were read.
    const { headers, rows } = await this.database.transaction(
      async (tx) => ({
        headers: await this.blocks.findHeaders(tx, series.name, dayOf(since), new Date(until)),
        rows: await source.readUncounted(tx, MAX_UNCOUNTED_ROWS),
      }),
      { snapshot: true },
    );
    const notYetPacked = await factsOf(source, rows, now);
    return {
      complete: rows.length < MAX_UNCOUNTED_ROWS,
      forEach: async (visit) => {
        await this.scan(series, headers, visit);
        for (const fact of notYetPacked) visit(fact);
      },
    };
  }

  /** Lets other work run after each block, and loads the next blocks meanwhile. */
  private async scan<Kind extends Fact>(series: FactSeries<Kind>, headers: BlockHeader[], visit: (fact: Kind) => void) {
    let loading = this.load(headers.slice(0, BLOCKS_AT_ONCE));
    for (let next = BLOCKS_AT_ONCE; next < headers.length + BLOCKS_AT_ONCE; next += BLOCKS_AT_ONCE) {
      const loaded = await loading;
      loading = this.load(headers.slice(next, next + BLOCKS_AT_ONCE));
      // A failed load throws when it is awaited. If `visit` throws first, it must not be an unhandled rejection.
      loading.catch(() => undefined);
      for (const { day, count, facts } of loaded) {
        const view = new DataView(facts.buffer, facts.byteOffset, facts.length);
        for (let index = 0; index < count; index++) visit(series.read(view, index * series.bytes, day * DAY_MS));
        await yieldToEventLoop();
      }
    }
  }

  /** Keeps the counts of the headers, though a block may have grown since. */
  private async load(headers: BlockHeader[]): Promise<(BlockHeader & { facts: Buffer })[]> {
    const found = new Map(headers.map(({ id }) => [id, this.fullBlocks.get(id)]));
    const missing = headers.map(({ id }) => id).filter((id) => !found.get(id));
    if (missing.length > 0) {
      for (const { id, count, facts } of await this.blocks.findByIds(missing)) {
        found.set(id, facts);
        if (count >= FULL_BLOCK_FACTS) this.fullBlocks.set(id, facts);
      }
    }
    return headers.map((header) => ({ ...header, facts: found.get(header.id) as Buffer }));
  }
}

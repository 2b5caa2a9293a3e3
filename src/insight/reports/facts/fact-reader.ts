import { setImmediate as breathe } from 'node:timers/promises';
import { Injectable } from '@nestjs/common';
import { LRUCache } from 'lru-cache';
import { Clock, DAY_MS } from '../../../platform/database/clock';
import { Database } from '../../../platform/database/database';
import type { Transaction } from '../../../platform/database/transaction';
import type { Term } from '../../../platform/leadership/term';
import type { Retries } from '../../../platform/loops/retries';
import { groupBy } from '../../../platform/util/group-by';
import type { TimeWindow } from '../aggregation/periods';
import { type Fact, type FactSeries, packFacts } from './fact-format';
import type { FactSource } from './fact-sources';
import { NameDictionary } from './name-dictionary';

/** A block takes no more facts once it has this many, as each addition writes all of it again. */
const FULL = 2000;
const BATCH = 500;
const MOST_UNCOUNTED = 10_000;
const BLOCKS_AT_ONCE = 16;
const KEPT_MB = 64;
const KEPT_MS = 300_000;

interface Block {
  id: number;
  day: number;
  count: number;
}

/** The facts of one moment, each once. They can be gone through any number of times. */
export interface FactSnapshot<Kind extends Fact> {
  complete: boolean;
  /** May give some from outside the window too. */
  forEach(take: (fact: Kind) => void): Promise<void>;
}

const dayOf = (time: number) => Math.floor(time / DAY_MS);

/** A few bytes for every build and attempt there ever was, packed so that a report can read a million of them. */
@Injectable()
export class FactReader {
  /** Full blocks never change, and a page asks for several reports of the same days. */
  private readonly kept = new LRUCache<number, Buffer>({
    maxSize: KEPT_MB * 2 ** 20,
    sizeCalculation: (facts) => facts.length,
    ttl: KEPT_MS,
    ttlAutopurge: true,
  });

  constructor(
    private readonly database: Database,
    private readonly nameDictionary: NameDictionary,
    private readonly clock: Clock,
  ) {}

  /** Counts a batch of rows. Returns whether more may be left. */
  async count<Kind extends Fact, Row>(term: Term, source: FactSource<Kind, Row>, retries: Retries): Promise<boolean> {
    const rows = await this.database.rows<Row & { id: number }>(source.uncounted, [BATCH + retries.setAside.length]);
    const itemOf = ({ id }: { id: number }) => ({ id: `${id} of ${source.series.name}` });
    const due = rows.filter((row) => !retries.isSetAside(itemOf(row).id));
    await retries.batch(due, itemOf, (some) => this.pack(term, source, some));
    return due.length >= BATCH;
  }

  private async pack<Kind extends Fact, Row>(
    term: Term,
    source: FactSource<Kind, Row>,
    rows: (Row & { id: number })[],
  ) {
    const { series } = source;
    const facts = await this.factsOf(source, rows);
    await term.transaction(async (tx) => {
      const table = `${series.name} FORCE INDEX (PRIMARY)`;
      const ids = rows.map(({ id }) => id);
      const still = await tx.rows(`SELECT id FROM ${table} WHERE id IN (?) AND counted = FALSE FOR UPDATE`, [ids]);
      // An earlier batch, whose commit got no answer, has landed since these were read.
      if (still.length < ids.length) return;
      await tx.execute(`UPDATE ${table} SET counted = TRUE WHERE id IN (?)`, [ids]);
      for (const [day, ofDay] of groupBy(facts, ({ endedAt }) => dayOf(endedAt))) await append(tx, series, day, ofDay);
    });
  }

  async read<Kind extends Fact, Row>(
    source: FactSource<Kind, Row>,
    { since, until }: TimeWindow,
  ): Promise<FactSnapshot<Kind>> {
    const { series } = source;
    const now = this.clock.now();
    // Blocks only grow, so their counts stand for what they held at the moment at which the rows were read.
    const [blocks, rows] = await this.database.transaction(
      async (tx) =>
        [
          await tx.rows<Block>(
            'SELECT id, day, count FROM report_blocks FORCE INDEX (by_day) WHERE series = ? AND day >= ? AND earliest < ?',
            [series.name, dayOf(since), new Date(until)],
          ),
          await tx.rows<Row>(source.uncounted, [MOST_UNCOUNTED]),
        ] as const,
      { snapshot: true },
    );
    const recent = await this.factsOf(source, rows, now);
    return {
      complete: rows.length < MOST_UNCOUNTED,
      forEach: async (take) => {
        await this.scan(series, blocks, take);
        for (const fact of recent) take(fact);
      },
    };
  }

  private async factsOf<Kind extends Fact, Row>(source: FactSource<Kind, Row>, rows: Row[], now = this.clock.now()) {
    const facts: Kind[] = [];
    for (const row of rows) facts.push(await source.factOf(row, this.nameDictionary, now));
    return facts;
  }

  /** Lets other work in after each block, and has the next blocks read meanwhile. */
  private async scan<Kind extends Fact>(series: FactSeries<Kind>, blocks: Block[], take: (fact: Kind) => void) {
    let loading = this.load(blocks.slice(0, BLOCKS_AT_ONCE));
    for (let next = BLOCKS_AT_ONCE; next < blocks.length + BLOCKS_AT_ONCE; next += BLOCKS_AT_ONCE) {
      const loaded = await loading;
      loading = this.load(blocks.slice(next, next + BLOCKS_AT_ONCE));
      // Its failure is met at the next await, unless `take` throws first.
      loading.catch(() => undefined);
      for (const { day, count, facts } of loaded) {
        const view = new DataView(facts.buffer, facts.byteOffset, facts.length);
        for (let index = 0; index < count; index++) take(series.read(view, index * series.bytes, day * DAY_MS));
        await breathe();
      }
    }
  }

  private async load(blocks: Block[]): Promise<(Block & { facts: Buffer })[]> {
    const found = new Map(blocks.map(({ id }) => [id, this.kept.get(id)]));
    const missing = blocks.filter(({ id }) => !found.get(id));
    if (missing.length > 0) {
      const rows = await this.database.rows<Block & { facts: Buffer }>(
        'SELECT id, count, facts FROM report_blocks WHERE id IN (?)',
        [missing.map(({ id }) => id)],
      );
      for (const { id, count, facts } of rows) {
        found.set(id, facts);
        if (count >= FULL) this.kept.set(id, facts);
      }
    }
    return blocks.map((block) => ({ ...block, facts: found.get(block.id) as Buffer }));
  }
}

async function append<Kind extends Fact>(tx: Transaction, series: FactSeries<Kind>, day: number, facts: Kind[]) {
  const earliest = new Date(Math.min(...facts.map((fact) => series.beganAt(fact))));
  const bytes = packFacts(series, facts);
  const added = await tx.execute(
    `UPDATE report_blocks SET facts = CONCAT(facts, ?), count = count + ?, earliest = LEAST(earliest, CAST(? AS DATETIME(3)))
     WHERE series = ? AND day = ? AND count < ${FULL} LIMIT 1`,
    [bytes, facts.length, earliest, series.name, day],
  );
  if (!added)
    await tx.insert('report_blocks', [{ series: series.name, day, earliest, count: facts.length, facts: bytes }]);
}

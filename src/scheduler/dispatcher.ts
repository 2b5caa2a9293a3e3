import { Injectable } from '@nestjs/common';
import { Interval } from '@nestjs/schedule';
import { TrackRecords } from '../builds/track-records';
import { EventCenter } from '../events/event-center';
import { Fleet } from '../fleet/fleet';
import { Monitor } from '../monitor/monitor';
import { Background } from '../platform/background';
import { Clock } from '../platform/clock';
import { Generation } from '../platform/generation';
import { Leadership } from '../platform/leadership';
import { isRedisAway, RedisStore } from '../platform/redis';
import { Term } from '../platform/term';
import { Backlog } from '../queue/backlog';
import { Backlogs } from '../queue/backlogs';
import { Rulebook } from '../queue/rulebook';
import { Booking } from './booking';
import { CapabilityGroups } from './capability-groups';
import { Occupancy } from './occupancy';
import { planRound } from './round';
import { isContested, type Kind, Scene } from './scene';

const SWEEP_MS = 1000;

/** All that is kept for one filling of Redis. */
interface Board {
  term: Term;
  generation: Generation;
  backlog: Backlog;
  groups: CapabilityGroups;
}

/** The leader's loop that gives waiting builds their slots. */
@Injectable()
export class Dispatcher {
  private readonly nudge: () => void;
  private board?: Board;
  private retry?: NodeJS.Timeout;

  constructor(
    leadership: Leadership,
    background: Background,
    private readonly events: EventCenter,
    private readonly redis: RedisStore,
    private readonly backlogs: Backlogs,
    private readonly fleet: Fleet,
    private readonly occupancy: Occupancy,
    private readonly rulebook: Rulebook,
    private readonly records: TrackRecords,
    private readonly booking: Booking,
    private readonly monitor: Monitor,
    private readonly clock: Clock,
  ) {
    const currentTerm = leadership.perTerm((term) => {
      term.onEnd(() => this.clearBoard());
      setImmediate(this.nudge);
      return term;
    });
    this.nudge = background.loop('dispatching', async () => {
      const term = currentTerm();
      if (term?.active && !term.closing && redis.ready) await this.runOnce(term);
    });
    const touch = (lane?: string) => {
      this.board?.backlog.touch(lane);
      this.nudge();
    };
    events.on('build.received', ({ lane }) => touch(lane));
    events.on('build.redo', ({ lane }) => touch(lane));
    events.on('build.ended', ({ lane, buildId, waited }) => {
      if (waited) this.board?.backlog.forget(lane, buildId);
      this.nudge();
    });
    events.on('build.moved', ({ from, lane, buildId }) => {
      this.board?.backlog.forget(from, buildId);
      touch(lane);
    });
    events.on('job.changed', () => touch());
    events.on('relay.resumed', () => touch());
    for (const name of ['controller.registered', 'controller.changed', 'rules.changed', 'workspace.changed'] as const)
      events.on(name, this.nudge);
  }

  @Interval(SWEEP_MS)
  sweep(): void {
    this.nudge();
  }

  private async runOnce(term: Term): Promise<void> {
    const began = performance.now();
    try {
      const board = await this.boardFor(term);
      await board.backlog.survey();
      await this.dispatch(board);
      await board.backlog.fill();
      this.events.record('did.dispatch', { tookMs: performance.now() - began });
    } catch (error) {
      // A step that was half done may have left Redis and the database apart.
      this.clearBoard();
      if (this.redis.ready && !isRedisAway(error)) throw error;
    }
  }

  private async boardFor(term: Term): Promise<Board> {
    const { board } = this;
    if (board?.term === term && (await board.generation.isWhole())) return board;
    this.clearBoard();
    const generation = await Generation.begin(this.redis, term.epoch);
    const backlog = await this.backlogs.open(term, generation);
    return (this.board = { term, generation, backlog, groups: new CapabilityGroups(this.redis, generation) });
  }

  private clearBoard(): void {
    this.board?.backlog.close();
    this.board = undefined;
  }

  private async sceneOf({ backlog, groups }: Board): Promise<Scene> {
    const [controllers, rules] = await Promise.all([this.fleet.all(), this.rulebook.current()]);
    await groups.sync(controllers);
    const waiting = [...backlog.kinds].map(([kind, lanes]) => ({ kind, lanes: [...lanes.values()] }));
    const lanes = waiting.flatMap((each) => each.lanes);
    const contested = isContested(lanes, rules);
    const [open, past] = await Promise.all([
      lanes.length > 0 ? this.occupancy.open() : [],
      contested ? this.occupancy.past() : [],
    ]);
    const scene = new Scene(this.clock.now().getTime(), rules, controllers, open, past);
    const wanted = new Set<number>();
    const kinds: Kind[] = [];
    for (const { kind, lanes: alike } of waiting) {
      const candidates = await groups.candidates(kind, alike[0]?.needs ?? []);
      for (const id of candidates) wanted.add(id);
      kinds.push({ lanes: alike, seats: candidates.flatMap((id) => scene.seat(id) ?? []) });
    }
    this.monitor.hurry(wanted);
    return scene.queue(kinds);
  }

  private async dispatch(board: Board): Promise<void> {
    const { term, backlog } = board;
    const scene = await this.sceneOf(board);
    const { placements, retryAt } = await planRound(scene, {
      oldest: (lane, count) => backlog.oldest(lane, count),
      recordOf: (jobId) => this.records.of(jobId),
    });
    const held = await this.booking.book(term, scene, placements);
    if (held) for (const { demand } of placements) backlog.forget(demand.key, demand.head.id);
    else backlog.touch();
    clearTimeout(this.retry);
    const waitMs = retryAt - scene.now;
    if (!held || placements.length > 0) this.nudge();
    else if (waitMs < SWEEP_MS) this.retry = setTimeout(this.nudge, waitMs).unref();
  }
}

import { mkdir, writeFile } from 'node:fs/promises';
import { dirname, join } from 'node:path';
import { WebhookDeliverer } from '../../src/callbacks/webhooks/webhook-deliverer';
import type { SeenRequest, SimulatedJenkins } from '../../src/devtools/simulator';
import { type Clock, systemClock } from '../../src/devtools/simulator/clock';
import { DAY_MS } from '../../src/platform/database/clock';
import { migrate } from '../../src/platform/database/migrate';
import { MIGRATIONS } from '../../src/platform/database/migrations';
import { Leadership } from '../../src/platform/leadership/leadership';
import { Log } from '../../src/platform/logging/log';
import { startJenkins } from '../support/api';
import { onCleanup, temporaryFolder } from '../support/cleanup';
import { startReceiver } from '../support/receiver';
import { startScheduler } from '../support/scheduler';
import { connectTo, newDatabase } from '../support/stores';
import { until } from '../support/until';
import { asAdmin, readPart, sessionOf, type Tables, writeTables } from './fixture';

/**
 * Moves the times in a text by whole days, as reports store a day and the time within it. Times are dates, `day` columns
 * and milliseconds since 1970. Those over a year from the recording stand for "never", and stay. So does the serial of
 * the signs of life, as the controllers have it with a signature.
 */
function moveTimes(text: string, recordedAt: number, days: number) {
  const moved = (time: number) => (Math.abs(time - recordedAt) < 366 * DAY_MS ? time + days * DAY_MS : time);
  return text
    .replace(/\b\d{4}-\d\d-\d\d(?=[T "])/g, (date) => new Date(moved(Date.parse(date))).toISOString().slice(0, 10))
    .replace(/(?<=[:,["])(?<!"serial":)\d{13}\b/g, (ms) => String(moved(Number(ms))))
    .replace(/(?<="day":)\d+/g, (day) => String(Number(day) + days));
}

/** The clock of controllers on which a long `sleep` lasts until `wake`. */
function clockWithLongSleeps() {
  let wake: () => void;
  const woken = new Promise<void>((resolve) => (wake = resolve));
  const clock: Clock = {
    now: Date.now,
    after(ms, action) {
      if (ms < 3_000_000) return systemClock.after(ms, action);
      let cancelled = false;
      void woken.then(() => cancelled || action());
      return () => (cancelled = true);
    },
  };
  return { clock, wake };
}

/** Sends the release's triggers again, one after the other, so that each execution gets the number that it had. */
async function repeatTriggers(jenkins: SimulatedJenkins, triggers: SeenRequest[]) {
  for (const [index, { url, body }] of triggers.entries()) {
    await asAdmin(jenkins, url, body, 'application/x-www-form-urlencoded');
    await until(() => jenkins.executions.length > index);
  }
}

/** Makes the release's schema with today's copies of its migrations, which must be unchanged, and fills it. */
async function makeDatabase(tables: Tables) {
  const released = MIGRATIONS.slice(0, tables.schema_migrations.length);
  const identities = (migrations) =>
    migrations.map(({ name, checksum, safeForOlder }) => [name, checksum, !!safeForOlder]);
  expect(identities(released)).toEqual(identities(tables.schema_migrations));
  const url = await newDatabase();
  const database = await connectTo(url);
  const query = async (sql: string, values?: unknown[]) => (await database.query(sql, values))[0];
  await migrate({ rows: query, execute: query } as never, new Log('silent'), released);
  await writeTables(database, tables);
  return { url, database };
}

/**
 * Starts today's scheduler on what a release left between one and two days ago, whatever today's date. It has migrated and
 * answers, but places, follows and sends nothing until `lead`.
 *
 * The controller `steady` has run on meanwhile. The others have restarted, and lost what ran there.
 */
export async function upgradeFrom(release: string) {
  const { recordedAt, receiver: receiverUrl } = readPart(release, 'notes');
  const days = Math.floor((Date.now() - recordedAt) / DAY_MS) - 1;
  const receiver = await startReceiver();
  const replacements = new Map([[new URL(receiverUrl).host, new URL(receiver.url).host]]);
  const read = (part: Parameters<typeof readPart>[1]) =>
    readPart(release, part, (text) =>
      moveTimes(text, recordedAt, days).replace(
        /127(\.\d+){3}:\d+|\b[\da-f]{8}\b/g,
        (it) => replacements.get(it) ?? it,
      ),
    );

  const { clock, wake } = clockWithLongSleeps();
  const fleet: Record<string, SimulatedJenkins> = {};
  for (const [name, { url, token, faults, session, disk, triggers }] of Object.entries<never>(read('controllers'))) {
    const { executors } = readPart(release, 'database').controllers.find((row) => row.name === name);
    const jenkins = (fleet[name] = await startJenkins({ token, executors, clock }));
    await jenkins.crash();
    jenkins.restore(new Map(disk));
    await jenkins.boot();
    replacements.set(new URL(url).host, new URL(jenkins.url).host);
    if (name === 'steady') {
      await repeatTriggers(jenkins, triggers);
      replacements.set(session, await sessionOf(jenkins));
    }
    jenkins.faults = faults;
  }

  const [tables, notes, { dataFolder, artifacts }] = [read('database') as Tables, read('notes'), read('files')];
  const store = await temporaryFolder();
  for (const [path, base64] of artifacts) {
    await mkdir(dirname(join(store, path)), { recursive: true });
    await writeFile(join(store, path), base64, 'base64');
  }
  const { url, database } = await makeDatabase(tables);
  jest.spyOn(Leadership.prototype, 'enterElection').mockReturnValue();
  jest.spyOn(WebhookDeliverer.prototype, 'runOnce' as never).mockResolvedValue(undefined as never);
  onCleanup(() => jest.restoreAllMocks());
  const api = await startScheduler({
    ...notes.settings,
    DATABASE_URL: url,
    JSCHED_SECRET_KEY: dataFolder.secrets['secret-key'].trim(),
    JSCHED_OLD_SECRET_KEY: dataFolder.secrets['old-secret-key'].trim(),
    JSCHED_ADMIN_TOKEN: notes.tokens.operator,
    JSCHED_ARTIFACT_DIR: store,
  });
  function lead() {
    jest.restoreAllMocks();
    api.app.get(Leadership).enterElection();
  }
  return { api, database, fleet, receiver, tables, notes, answers: read('answers'), lead, wake };
}

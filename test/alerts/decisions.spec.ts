import { diffFindings } from '../../src/callbacks/alerts/alert-condition';
import { type MessageEntry, messageText } from '../../src/callbacks/alerts/alert-message';
import { AlertSettings } from '../../src/callbacks/alerts/alert-settings';
import { PACE_FOR_PEOPLE } from '../../src/callbacks/alerts/channels/alert-channel';
import { allowanceAfterSending, noticeStatusAfterTry } from '../../src/callbacks/alerts/channels/channel-pacing';
import { parseSmtpUrl } from '../../src/callbacks/alerts/channels/email';
import { senderRole } from '../../src/callbacks/alerts/database-outage-alerter';
import { needsBackoffAlert } from '../../src/fleet/controllers/backoff.alerts';
import { describeInterruptedAttempts } from '../../src/health/controller-outage.alerts';
import type { InterruptedAttempt } from '../../src/health/outage.queries';
import { durationText, oneLine } from '../../src/platform/text/words';
import { isBacklog } from '../../src/queue/backlog.alerts';

describe('the settings', () => {
  it.each([
    [{ JSCHED_ALERT_SLACK_URL: 'hooks.example.test/hunter2' }, 'JSCHED_ALERT_SLACK_URL must be an http'],
    [{ JSCHED_ALERT_WECOM_URL: 'https://me:hunter2@example.test' }, 'JSCHED_ALERT_WECOM_URL must be'],
    [{ JSCHED_ALERT_SMTP_URL: 'imap://me:hunter2@example.test' }, 'JSCHED_ALERT_SMTP_URL must look like'],
    [{ JSCHED_ALERT_SMTP_URL: 'smtp://me:hunter2@example.test' }, 'JSCHED_ALERT_EMAIL_TO is not set'],
    [{ JSCHED_ALERT_EMAIL_TO: 'a@example.test; b@example.test' }, 'JSCHED_ALERT_EMAIL_TO must be addresses'],
    [{ JSCHED_ALERT_EMAIL_FROM: 'a@example.test\nBcc: b@example.test' }, 'JSCHED_ALERT_EMAIL_FROM must be one'],
    [{ JSCHED_ALERT_WEBHOOK_URL: 'https://example.test/hunter2' }, 'JSCHED_ALERT_WEBHOOK_SECRET is not set'],
    [{ JSCHED_ALERT_WEBHOOK_SECRET: 'hunter2' }, 'JSCHED_ALERT_WEBHOOK_SECRET must be whsec_'],
    [{ JSCHED_ALERT_DINGTALK_SECRET: 'hunter2' }, 'JSCHED_ALERT_DINGTALK_SECRET must be'],
    [{ JSCHED_ALERT_FEISHU_SECRET: 'hunter2' }, 'JSCHED_ALERT_FEISHU_URL is not set'],
    [{ JSCHED_ALERT_SLAK_URL: 'https://example.test/hunter2' }, 'JSCHED_ALERT_SLAK_URL is not a setting'],
    [{ JSCHED_ALERT_BACKLOG_BUILDS: 'many' }, 'JSCHED_ALERT_BACKLOG_BUILDS must be a whole number'],
  ])('refuse %j by name, and repeat no value', (environment, words) => {
    expect(() => new AlertSettings(environment)).toThrow(words);
    expect(() => new AlertSettings(environment)).not.toThrow('hunter2');
  });

  it('take an empty value as not set', () => {
    expect(new AlertSettings({ JSCHED_ALERT_SLACK_URL: ' ' }).env.JSCHED_ALERT_SLACK_URL).toBeUndefined();
  });

  it.each([
    ['smtp://mail', { port: 587, secure: false, requireTLS: false }],
    ['smtp://mail:25?tls=true', { port: 25, requireTLS: true }],
    ['smtp://me%40x:a%2Fb@mail', { requireTLS: true, auth: { user: 'me@x', pass: 'a/b' } }],
    ['smtp://me:pw@mail?tls=false', { requireTLS: false, ignoreTLS: true }],
    ['smtps://[::1]', { host: '::1', port: 465, secure: true }],
  ])('read %s', (url, server) => expect(parseSmtpUrl(url)).toMatchObject(server));
});

describe('a sweep', () => {
  const subjects = (text: string) => Array.from(text, (subject) => ({ subject }));
  it.each([
    ['ab', '', 'ab', ''],
    ['ab', 'ab', '', ''],
    ['aab', 'bc', 'a', 'c'],
    ['', 'a', '', 'a'],
  ])('that finds "%s" with "%s" open opens "%s" and closes "%s"', (found, open, begun, ended) => {
    expect(diffFindings(subjects(found), subjects(open))).toEqual({ begun: subjects(begun), ended: subjects(ended) });
  });

  it.each([
    [99, false, false],
    [100, false, true],
    [51, true, true],
    [50, true, false],
  ])('with %i of 100 builds overdue and alerted %s sees a backlog: %s', (overdue, alerted, expected) => {
    expect(isBacklog(overdue, 100, alerted)).toBe(expected);
  });

  it.each([
    [-1, false, true],
    [0, false, false],
    [59_999, true, true],
    [60_000, true, false],
  ])('%i ms after a backoff runs out and alerted %s needs its alert: %s', (runOutForMs, alerted, expected) => {
    expect(needsBackoffAlert(runOutForMs, alerted, 60_000)).toBe(expected);
  });
});

describe('a build whose controller went down', () => {
  const running: InterruptedAttempt = {
    buildId: 7,
    sentAt: new Date(),
    openOn: 1,
    onLoss: 'rerun',
    stopReason: null,
    losses: 0,
  };
  it.each<[Partial<InterruptedAttempt>, RegExp]>([
    [{}, /Queued again.*: build 7/],
    [{ openOn: null }, /Queued again/],
    [{ onLoss: 'never' }, /Not run again/],
    [{ onLoss: 'never', sentAt: null }, /Queued again/],
    [{ onLoss: 'never', openOn: null }, /Ended as lost/],
    [{ losses: 2 }, /Ended as lost/],
    [{ stopReason: 'cancelled' }, /Ended as aborted/],
  ])('with %j is described as %s', (given, words) => {
    expect(describeInterruptedAttempts([{ ...running, ...given }])).toMatch(words);
  });
});

describe('a channel', () => {
  it('gets six messages a second apart, and never over 18 in a minute', () => {
    const times = [];
    for (let next = { dueAt: 0, restedAt: 0 }; times.length < 100;) {
      times.push(next.dueAt);
      next = allowanceAfterSending(next.restedAt, next.dueAt, PACE_FOR_PEOPLE);
    }
    expect(times.slice(0, 6)).toEqual([0, 1000, 2000, 3000, 4000, 5000]);
    const inAMinute = times.map((from) => times.filter((time) => time >= from && time <= from + 60_000).length);
    expect(Math.max(...inAMinute)).toBe(18);
  });

  it.each([
    [{ ok: true }, 1, 'sent', 0],
    [{}, 1, 'pending', 1000],
    [{}, 4, 'pending', 8000],
    [{}, 2000, 'pending', 60_000],
    [{ pauseMs: 600_000 }, 1, 'pending', 600_000],
    [{ pauseMs: 1e12 }, 1, 'pending', 3_600_000],
    [{ refused: true }, 9, 'pending', 60_000],
    [{ refused: true }, 10, 'failed', 0],
  ])('with %j at try %i leaves the message %s, for %i ms', (outcome, tries, status, pauseMs) => {
    expect(noticeStatusAfterTry({ ok: false, error: null, ...outcome }, tries)).toEqual({ status, pauseMs });
  });
});

describe('without the database, an instance', () => {
  it.each([
    [false, 60_000, 'contender'],
    [true, 0, 'contender'],
    [false, 500, 'silent'],
    [true, null, 'alone'],
    [false, null, 'silent'],
  ])('that led last (%s), with Redis up for %s ms, is %s', (ledLast, redisUpMs, role) => {
    expect(senderRole({ ledLast, redisUpMs })).toBe(role);
  });
});

describe('a text', () => {
  const entry = (kind: string, type: MessageEntry['type'], title: string, detail = 'Detail.'): MessageEntry => {
    return {
      alertId: 1,
      kind,
      type,
      title,
      detail,
      action: type === 'alert' ? `Mend ${kind}.` : null,
      at: new Date(0),
    };
  };

  it.each([
    ['a\r\nBcc: b', 'a Bcc: b'],
    ['a\u2028b\u202Ec\u001B[31m', 'a b c [31m'],
    ['😀'.repeat(300), `${'😀'.repeat(199)}…`],
  ])('from elsewhere becomes one line (%#)', (given, line) => expect(oneLine(given)).toBe(line));

  it.each([
    [4400, '4 s'],
    [900_000, '15 min'],
    [3 * 3_600_000, '3 h'],
    [5 * 86_400_000, '5 days'],
  ])('gives %i ms as %s', (ms, words) => expect(durationText(ms)).toBe(words));

  it('names a rare alert in a storm of others, and gives each advice once', () => {
    const lost = Array.from({ length: 199 }, (_, id) => entry('build.lost', 'alert', `Build ${id} is lost`));
    const text = messageText([...lost, entry('redis.away', 'alert', 'Redis is away')], 2048);
    expect(text).toContain('ALERT: Redis is away');
    expect(text.match(/What to do: .*/g)).toEqual(['What to do: Mend build.lost.', 'What to do: Mend redis.away.']);
  });

  it('ends with the latest word on what flaps', () => {
    const flaps = [entry('k', 'alert', 'down'), entry('k', 'all-clear', 'back'), entry('k', 'alert', 'down again')];
    expect(messageText(flaps, 2048)).toMatch(/ALL CLEAR: back[^]*ALERT: down again/);
  });

  it('is cut between characters when one entry is too long', () => {
    const text = messageText([entry('k', 'alert', 'Long', '😀'.repeat(1500))], 2048);
    expect(Buffer.byteLength(text)).toBeLessThanOrEqual(2048);
    expect(text).toMatch(/😀…$/u);
  });
});

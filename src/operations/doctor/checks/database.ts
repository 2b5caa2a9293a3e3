import { coerce, lt } from 'semver';
import { databaseFault } from '../../../platform/database/connection-options';
import { CONNECTIONS } from '../../../platform/database/database';
import { IDLE_LIMIT_IGNORED, takesIdleLimit } from '../../../platform/database/idle-limit';
import { isSwitchedOn, READ_ONLY_SWITCHES } from '../../../platform/database/read-only';
import type { Sql } from '../../../platform/database/sql';
import { fullDisk, MAKE_ROOM } from '../../../platform/embedded/data-folder';
import { sizeText } from '../../../platform/text/size-text';
import { isFullAt } from '../../../platform/util/free-space';
import { type CheckReport, CheckSkipped, type DoctorCheck } from '../check';

const PACKET_BYTES = 16 * 1024 ** 2;
const PER_INSTANCE = CONNECTIONS.main + CONNECTIONS.side + CONNECTIONS.lease;
/** Two instances, and a third during a rolling restart. */
const WANTED_CONNECTIONS = 3 * PER_INSTANCE;

type Variables = Record<string, string | undefined>;

async function shown(sql: Sql, what: string): Promise<Variables> {
  const rows = await sql.rows<{ Variable_name: string; Value: string }>(`SHOW ${what}`);
  return Object.fromEntries(rows.map((row) => [row.Variable_name, row.Value]));
}

function judgeWrites(variables: Variables, report: CheckReport): void {
  const { log_bin, binlog_format, sync_binlog, innodb_flush_log_at_trx_commit: flush } = variables;
  const readOnly = READ_ONLY_SWITCHES.find((name) => isSwitchedOn(variables[name]));
  if (readOnly)
    report.problem('read_only', 'The server is read-only.', `Point DATABASE_URL at the primary, or unset ${readOnly}.`);
  if (log_bin === 'ON' && binlog_format === 'STATEMENT') {
    const message = 'binlog_format is STATEMENT, with which InnoDB refuses writes at READ COMMITTED.';
    report.problem('binlog_format', message, 'Set binlog_format=ROW.');
  }
  if (flush === '0' || flush === '2') {
    const message = `innodb_flush_log_at_trx_commit is ${flush}, so a crash can lose builds that were answered with 202.`;
    report.warning('not_durable', message, 'Set innodb_flush_log_at_trx_commit=1.');
  }
  if (log_bin === 'ON' && sync_binlog !== '1') {
    const message = `sync_binlog is ${sync_binlog}, so after a crash replicas may lack builds that were accepted.`;
    report.warning('binlog_not_durable', message, 'Set sync_binlog=1.');
  }
  const packet = Number(variables['max_allowed_packet']);
  if (packet < PACKET_BYTES) {
    const message = `max_allowed_packet is ${sizeText(packet)}, so large jobs and batches of builds can't be stored.`;
    report.problem('small_packet', message, 'Set max_allowed_packet=16M or more.');
  }
}

function judgeConnections(variables: Variables, ofUser: number, inUse: number, report: CheckReport): void {
  const ofServer = Number(variables['max_connections']);
  const [limit, name] =
    ofUser > 0 && ofUser < ofServer ? [ofUser, 'max_user_connections'] : [ofServer, 'max_connections'];
  if (limit < WANTED_CONNECTIONS) {
    const message = `${name} is ${limit}, and each instance opens up to ${PER_INSTANCE}.`;
    const cure = `Raise it to ${PER_INSTANCE} for each instance and for one more; ${WANTED_CONNECTIONS} for two.`;
    report[limit < PER_INSTANCE ? 'problem' : 'warning']('few_connections', message, cure);
  } else if (ofServer - inUse < PER_INSTANCE) {
    const message = `${inUse} of ${ofServer} connections are in use, which leaves too few for another instance.`;
    report.warning('connections_used_up', message, 'Raise max_connections.');
  }
}

/** The database server's version, and whether its configuration is safe for the scheduler. */
export const database: DoctorCheck = {
  name: 'database',
  async run(context, report) {
    const folder = context.dataFolder?.path;
    if (folder && (await isFullAt(folder))) {
      report.problem('disk_full', fullDisk(folder), MAKE_ROOM);
      return '';
    }
    let sql: Sql;
    try {
      sql = await context.connectDatabase();
    } catch (error) {
      if (error instanceof CheckSkipped) throw error;
      const {
        message,
        cure = 'Check that it runs, that its disk has room, and the host and the port in DATABASE_URL.',
      } = databaseFault(error);
      report.problem('unreachable', `It can't be used: ${message}.`, cure);
      return '';
    }
    const variables = await shown(sql, 'GLOBAL VARIABLES');
    const status = await shown(sql, "STATUS WHERE Variable_name IN ('Threads_connected', 'Ssl_version')");
    // Unlike the global value, this one has the account's own limit.
    const [user] = await sql.rows<{ most: number }>('SELECT @@max_user_connections AS most');

    const { version = '' } = variables;
    const [product, least] = version.includes('MariaDB') ? ['MariaDB', '10.11'] : ['MySQL', '8.4'];
    const server = `${product} ${version.split('-')[0]}`;
    if (lt(coerce(version) ?? '0.0.0', `${least}.0`))
      report.warning('old_version', `${server} is older than any that is tested.`, `Upgrade to ${least} or later.`);
    judgeWrites(variables, report);
    if (!(await takesIdleLimit(sql, product === 'MariaDB')))
      report.problem('idle_limit_ignored', IDLE_LIMIT_IGNORED.finding, IDLE_LIMIT_IGNORED.cure);
    judgeConnections(variables, Number(user?.most), Number(status['Threads_connected']), report);
    return `${server}${status['Ssl_version'] ? ` over ${status['Ssl_version']}` : ''}; commits are durable.`;
  },
};

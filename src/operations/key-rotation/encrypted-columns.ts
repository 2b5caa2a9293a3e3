import type { EncryptedColumn } from '../../platform/database/encrypted-column';

/** Every column that holds what `Secrets.encrypt` gives. A rotation reaches no other. */
export const ENCRYPTED_COLUMNS: EncryptedColumn[] = [
  { table: 'installation', column: 'signingKey', key: ['singleton'] },
  { table: 'controllers', column: 'secret', key: ['id'] },
  { table: 'signing_keys', column: 'secret', key: ['tenant', 'webhookId'] },
  { table: 'signing_keys', column: 'previousSecret', key: ['tenant', 'webhookId'] },
  { table: 'push_secrets', column: 'secret', key: ['tenant'] },
  { table: 'push_secrets', column: 'previousSecret', key: ['tenant'] },
  { table: 'folders', column: 'configXml', key: ['tenant', 'nameKey'] },
  { table: 'moves', column: 'original', key: ['jobId'], walked: true },
  { table: 'job_versions', column: 'configXml', key: ['id'], walked: true },
  { table: 'input_secrets', column: 'secret', key: ['id'], walked: true },
  { table: 'uploads', column: 'secret', key: ['rowId'], walked: true },
  { table: 'build_records', column: 'details', key: ['id'], walked: true },
  { table: 'builds', column: 'secretParameters', key: ['id'], walked: true },
];

export const qualifiedNameOf = ({ table, column }: EncryptedColumn): string => `${table}.${column}`;

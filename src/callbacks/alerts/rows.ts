import type { AlertText, OpenAlert } from './alert-condition';
import type { ChannelName } from './alerts.dto';

/** A row of `alerts`. */
export interface AlertRow extends OpenAlert, AlertText {
  kind: string;
  clearTitle: string | null;
  clearDetail: string | null;
  closedAt: Date | null;
}

/** A row of `alert_notices`. */
export interface NoticeRow {
  id: number;
  alertId: number;
  channel: ChannelName;
  type: 'alert' | 'all-clear';
  status: 'pending' | 'sent' | 'failed';
  messageId: string | null;
  tries: number;
  lastError: string | null;
  createdAt: Date;
  sentAt: Date | null;
}

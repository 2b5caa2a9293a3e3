import type { ReactNode } from 'react';
import { useCommon } from '../i18n/common';
import type { Tone } from './status';

/** A bar that only illustrates the text beside it. */
export function Meter({ parts, total }: { parts: [Tone, number][]; total: number }) {
  return (
    <div className="meter" aria-hidden>
      {parts.map(
        ([tone, value]) =>
          value > 0 && (
            <span key={tone} data-tone={tone} style={{ width: `${(100 * value) / Math.max(total, value)}%` }} />
          ),
      )}
    </div>
  );
}

interface TileProps {
  label: string;
  /** Undefined while it loads. */
  value: ReactNode;
  outOf?: string;
  note?: ReactNode;
  /** The query that the value comes from. While it fails, the note says so. */
  from?: { error: Error | null };
  children?: ReactNode;
}

export function Tile({ label, value, outOf, note: given, from, children }: TileProps) {
  const c = useCommon();
  const note = from?.error ? <span title={from.error.message}>{c.notLoaded}</span> : given;
  return (
    <div className="panel tile" role="group" aria-label={label}>
      <div className="small muted">{label}</div>
      <div className="tile-value">
        {value ?? '–'}
        {outOf && <small> / {outOf}</small>}
      </div>
      {children}
      {note && <div className="small muted">{note}</div>}
    </div>
  );
}

/** A figure with a bar beside it, for a cell of a table. */
export function Gauge({ text, ...meter }: { text: string; parts: [Tone, number][]; total: number }) {
  return (
    <div className="gauge">
      <Meter {...meter} />
      <span className="nowrap">{text}</span>
    </div>
  );
}

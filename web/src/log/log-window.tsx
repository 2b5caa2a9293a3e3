import { useElementSize, useMergedRef } from '@mantine/hooks';
import { type CSSProperties, useEffect, useEffectEvent, useLayoutEffect, useRef, useState } from 'react';
import { type TextStyle, rowsOf, type Span } from './log-rows';
import type { LogSearch, Match } from './log-search';
import type { LogText } from './log-text';

const ROW_PX = 20;
/** Browsers cap an element's height. Past this, the scroll bar stands for more rows than it has pixels for. */
const TALLEST_PX = 8_000_000;
/** Drawn beyond each edge, so that a short scroll shows no gap. */
const SPARE_ROWS = 12;

function colour(name: string | null, truecolor: string): string | undefined {
  if (!name) return undefined;
  if (name === 'ansi-truecolor') return `rgb(${truecolor})`;
  const index = Number(/palette-(\d+)/.exec(name)?.[1]);
  if (!index) return `var(--${name})`;
  const level = (step: number) => (step % 6 === 0 ? 0 : 55 + 40 * (step % 6));
  const cube = [36, 6, 1].map((size) => (index < 232 ? level(Math.floor((index - 16) / size)) : 10 * index - 2312));
  return `rgb(${cube.join()})`;
}

const styleOf = ({ fg, bg, fg_truecolor, bg_truecolor, decorations }: TextStyle): CSSProperties => ({
  color: colour(fg, fg_truecolor),
  backgroundColor: bg
    ? `color-mix(in srgb, ${colour(bg, bg_truecolor)} ${fg === 'ansi-black' ? 100 : 40}%, transparent)`
    : undefined,
  fontWeight: decorations.includes('bold') ? 700 : undefined,
  fontStyle: decorations.includes('italic') ? 'italic' : undefined,
  textDecoration: decorations.includes('underline') ? 'underline' : undefined,
  opacity: decorations.includes('dim') ? 0.75 : undefined,
  ...(fg === 'ansi-black' && bg && { color: '#000' }),
});

function Piece({ text, look, mark }: Span) {
  if (mark) return <mark aria-current={mark === 'current' || undefined}>{text}</mark>;
  return look ? <span style={styleOf(look)}>{text}</span> : text;
}

interface Props {
  label: string;
  log: LogText;
  search: LogSearch | null;
  current: Match | null;
  following: boolean;
  onFollowing: (following: boolean) => void;
}

/**
 * Draws only the rows in view. `top` holds the position, and the scroll bar follows it as closely as its pixels allow.
 */
export function LogWindow({ label, log, search, current, following, onFollowing }: Props) {
  const { ref, height } = useElementSize<HTMLDivElement>();
  const frame = useRef<HTMLDivElement | null>(null);
  const placed = useRef(0);
  const [scrolledTo, setScrolledTo] = useState(0);

  const fullPx = log.rows * ROW_PX;
  const tallPx = Math.min(fullPx, TALLEST_PX);
  const lastTop = Math.max(0, fullPx - height);
  const scale = fullPx > tallPx ? lastTop / (tallPx - height) : 1;
  const top = following ? lastTop : Math.min(scrolledTo, lastTop);

  const moveTo = (wanted: number) => {
    setScrolledTo(Math.max(0, Math.min(wanted, lastTop)));
    onFollowing(wanted >= lastTop - 2 * scale);
  };

  useLayoutEffect(() => {
    const element = frame.current;
    if (!element) return;
    if (Math.abs(element.scrollTop - top / scale) >= 1) element.scrollTop = top / scale;
    placed.current = element.scrollTop;
    if (following) setScrolledTo(top);
  }, [top, scale, following]);

  const reveal = useEffectEvent(({ row, column }: Match) => {
    setScrolledTo(Math.max(0, row * ROW_PX - height / 2));
    onFollowing(false);
    const element = frame.current;
    if (!element) return;
    const left = (element.scrollWidth * column) / Math.max(log.width, 1);
    element.scrollLeft = left < element.clientWidth * 0.7 ? 0 : left - element.clientWidth / 3;
  });
  useEffect(() => {
    if (current) reveal(current);
  }, [current]);

  // Where a pixel of the scroll bar stands for several rows, the wheel and the keys would skip rows, so they are
  // handled here.
  const onWheel = useEffectEvent((event: WheelEvent) => {
    if (scale === 1 || event.ctrlKey || event.shiftKey || Math.abs(event.deltaY) <= Math.abs(event.deltaX)) return;
    event.preventDefault();
    moveTo(top + event.deltaY * (event.deltaMode === WheelEvent.DOM_DELTA_PIXEL ? 1 : ROW_PX));
  });
  useEffect(() => {
    const removal = new AbortController();
    frame.current?.addEventListener('wheel', (event) => onWheel(event), { passive: false, signal: removal.signal });
    return () => removal.abort();
  }, []);
  const page = height - ROW_PX;
  const keys: Record<string, number> = {
    ArrowUp: -ROW_PX * 2,
    ArrowDown: ROW_PX * 2,
    PageUp: -page,
    PageDown: page,
    Home: -fullPx,
    End: fullPx,
  };

  const first = Math.max(0, Math.floor(top / ROW_PX) - SPARE_ROWS);
  const rows = rowsOf(log, first, Math.ceil((top + height) / ROW_PX) + SPARE_ROWS, search, current);
  const gutter = String(log.lines).length + 3;
  return (
    <div
      ref={useMergedRef(ref, frame)}
      className="log"
      role="log"
      aria-live="off"
      aria-label={label}
      tabIndex={0}
      onScroll={({ currentTarget }) =>
        currentTarget.scrollTop !== placed.current && moveTo(currentTarget.scrollTop * scale)
      }
      onKeyDown={(event) => {
        const by = keys[event.key];
        if (by === undefined) return;
        event.preventDefault();
        moveTo(top + by);
      }}
    >
      <div className="log-sheet" style={{ height: tallPx, minWidth: `max(100%, ${log.width + gutter + 2}ch)` }}>
        <div style={{ transform: `translateY(${Math.round(top / scale - top) + first * ROW_PX}px)` }}>
          {rows.map(({ index, line, spans }) => (
            <div key={index} className="log-row">
              <span className="log-number" style={{ width: `${gutter}ch` }} data-line={line ?? '↳'} aria-hidden />
              {spans.map((span, at) => (
                <Piece key={at} {...span} />
              ))}
            </div>
          ))}
        </div>
      </div>
    </div>
  );
}

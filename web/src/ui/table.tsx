import { Button, VisuallyHidden } from '@mantine/core';
import type { UseQueryResult } from '@tanstack/react-query';
import { type Key, type ReactNode, useState } from 'react';
import { setFilters, useFilters } from '../app/address';
import { useCommon } from '../i18n/common';
import { Loaded } from './states';

export interface Column<Row> {
  title: string;
  cell: (row: Row) => ReactNode;
  /** Aligned to the end, for numbers and buttons. */
  end?: boolean;
  /** Takes extra width, for a bar. */
  wide?: boolean;
  /** Left out on a narrow screen. */
  minor?: boolean;
  /** The title is for screen readers alone. */
  untitled?: boolean;
}

interface TableProps<Row> {
  label: string;
  columns: (Column<Row> | false)[];
  rowKey?: (row: Row) => Key;
}

export function Table<Row>({ label, columns: given, rows, rowKey }: TableProps<Row> & { rows: readonly Row[] }) {
  const columns = given.filter((column) => column !== false);
  const marks = ({ end, wide, minor }: Column<Row>) => ({
    'data-end': end,
    'data-wide': wide,
    'data-minor': minor || undefined,
  });
  return (
    <div className="table-frame" tabIndex={0} role="group" aria-label={label}>
      <table className="table">
        <thead>
          <tr>
            {columns.map((column) => (
              <th key={column.title} scope="col" {...marks(column)}>
                {column.untitled ? <VisuallyHidden>{column.title}</VisuallyHidden> : column.title}
              </th>
            ))}
          </tr>
        </thead>
        <tbody>
          {rows.map((row, index) => (
            <tr key={rowKey?.(row) ?? index}>
              {columns.map((column) => (
                <td key={column.title} {...marks(column)}>
                  {column.cell(row) ?? <span className="muted">–</span>}
                </td>
              ))}
            </tr>
          ))}
        </tbody>
      </table>
    </div>
  );
}

/** A cursor leads only forward, so the way back is remembered. */
export function Pager({ next }: { next: string | null }) {
  const c = useCommon();
  const { cursor } = useFilters();
  const [before, setBefore] = useState(new Map<string | undefined, string | undefined>());
  if (!cursor && !next) return null;
  const forward = () => {
    setBefore(new Map(before).set(next ?? undefined, cursor));
    setFilters({ cursor: next });
  };
  return (
    <nav className="pager" aria-label={c.pages}>
      <Button variant="default" size="xs" disabled={!cursor} onClick={() => setFilters({ cursor: before.get(cursor) })}>
        {!cursor || before.has(cursor) ? c.previousPage : c.firstPage}
      </Button>
      <Button variant="default" size="xs" disabled={!next} onClick={forward}>
        {c.nextPage}
      </Button>
    </nav>
  );
}

export const PAGE_SIZE = 25;

/** The page that the address names, for a list in the order of ids. */
export function useIdPage(limit = PAGE_SIZE): { limit: number; cursor?: number } {
  return { limit, cursor: Number(useFilters().cursor) || undefined };
}

interface ListProps<Row> extends TableProps<Row> {
  query: UseQueryResult<{ items: Row[]; nextCursor: string | null }>;
  empty: ReactNode;
  /** Only the first page is shown. */
  unpaged?: boolean;
}

/** A list of the API in all its states, a page at a time. */
export function List<Row>({ query, empty, unpaged, ...table }: ListProps<Row>) {
  return (
    <Loaded query={query}>
      {({ items, nextCursor }) => (
        <>
          {items.length > 0 ? <Table rows={items} {...table} /> : empty}
          {!unpaged && <Pager next={nextCursor} />}
        </>
      )}
    </Loaded>
  );
}

/** For rows that are all at hand, and may be thousands. */
export function LongTable<Row>({
  rows,
  size = 50,
  ...table
}: TableProps<Row> & { rows: readonly Row[]; size?: number }) {
  const { showMore } = useCommon();
  const [shown, setShown] = useState(size);
  return (
    <>
      <Table rows={rows.slice(0, shown)} {...table} />
      {rows.length > shown && (
        <div className="pager">
          <Button variant="default" size="xs" onClick={() => setShown(shown + 200)}>
            {showMore({ count: rows.length - shown })}
          </Button>
        </div>
      )}
    </>
  );
}

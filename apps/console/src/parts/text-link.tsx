import { Anchor, type AnchorProps } from '@mantine/core';
import type { ReactNode } from 'react';
import { Link } from 'react-router';
import { count } from '../text/format.js';

export function TextLink(props: AnchorProps & { to: string; children: ReactNode }): ReactNode {
  return <Anchor component={Link} inherit {...props} />;
}

/** A count in a table, which leads to the rows that it counts. */
export function CountLink({ of: rows, to }: { of: number; to: string }): ReactNode {
  return rows === 0 ? 0 : <TextLink to={to}>{count(rows)}</TextLink>;
}

/** The name of a row, which opens it, over a line of detail. */
export function RowTitle(props: { to?: string; detail?: ReactNode; children: ReactNode }): ReactNode {
  const { to, detail, children } = props;
  return (
    <>
      {to ? (
        <TextLink to={to} fw={500} c="var(--ink)">
          {children}
        </TextLink>
      ) : (
        children
      )}
      {detail && <Detail>{detail}</Detail>}
    </>
  );
}

export function Detail({ children }: { children: ReactNode }): ReactNode {
  return <div className="detail">{children}</div>;
}

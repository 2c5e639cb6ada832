import { Anchor, type AnchorProps } from '@mantine/core';
import type { ReactNode } from 'react';
import { Link } from 'react-router';

export function TextLink(props: AnchorProps & { to: string; children: ReactNode }): ReactNode {
  return <Anchor component={Link} inherit {...props} />;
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

import { Fragment, type ReactNode } from 'react';
import { Link } from 'react-router';
import type { Tone } from './status.js';

/** Names with their values. Those with no value are left out. */
export function Facts({ of: facts }: { of: Record<string, ReactNode> }): ReactNode {
  return (
    <dl className="facts">
      {Object.entries(facts)
        .filter(([, value]) => Boolean(value))
        .map(([name, value]) => (
          <Fragment key={name}>
            <dt>{name}</dt>
            <dd>{value}</dd>
          </Fragment>
        ))}
    </dl>
  );
}

/** A large number, which may lead to its rows. */
export function Figure(props: { value: string; label: string; to?: string; tone?: Tone | false }): ReactNode {
  const { value, label, to, tone } = props;
  const common = { className: 'figure', 'data-tone': tone === false ? undefined : tone };
  const content = (
    <>
      <b>{value}</b> <span>{label}</span>
    </>
  );
  return to ? (
    <Link to={to} {...common}>
      {content}
    </Link>
  ) : (
    <div {...common}>{content}</div>
  );
}

import type { Schemas } from '@hookline/sdk';
import { Group, Title } from '@mantine/core';
import type { ReactNode } from 'react';
import { Link } from 'react-router';
import { Figure } from '../../parts/facts.js';
import { to } from '../../parts/links.js';
import { Notice } from '../../parts/notice.js';
import type { Tone } from '../../parts/status.js';
import { count, duration, rate } from '../../text/format.js';
import './picture.css';

interface Props {
  pipeline: Schemas['Pipeline'];
}

const PENDING = to.deliveries({ status: 'pending' });

export function Picture({ pipeline }: Props): ReactNode {
  return (
    <>
      {pipeline.endpoints.lag === null && (
        <Notice tone="bad" title="Kafka does not answer">
          Lag and some rates are missing. The counts come from Postgres, and are current.
        </Notice>
      )}
      <div className="picture">
        <div className="stages">
          <Sources pipeline={pipeline} />
          <EndpointTopics pipeline={pipeline} />
          <Receivers pipeline={pipeline} />
        </div>
        <p className="turn">
          A failed attempt waits in the next retry topic, then returns to its endpoint’s topic
        </p>
        <Retries pipeline={pipeline} />
      </div>
    </>
  );
}

function cappedCount(value: number, { count_limit }: Schemas['Pipeline']): string {
  return count(value) + (value >= count_limit ? '+' : '');
}

function Stage({ title, children }: { title: string; children: ReactNode }): ReactNode {
  return (
    <section className="stage" aria-label={title}>
      <Title order={2}>{title}</Title>
      {children}
    </section>
  );
}

function Line({
  label,
  value,
  to,
  tone,
}: {
  label: string;
  value: string;
  to: string;
  tone?: Tone | false;
}): ReactNode {
  return (
    <Link className="stage-line" to={to} data-tone={tone === false ? undefined : tone}>
      <span>{label}</span> <b>{value}</b>
    </Link>
  );
}

function Sources({ pipeline }: Props): ReactNode {
  const { sources, accepted_per_second, rejected, matching } = pipeline;
  return (
    <Stage title="Sources">
      <Group gap="xl">
        <Figure value={rate(accepted_per_second)} label="accepted" to={to.events()} />
        <Figure
          value={cappedCount(rejected, pipeline)}
          label="rejected"
          to={to.rejected()}
          tone={rejected > 0 && 'warn'}
        />
      </Group>
      <div className="stage-lines">
        {sources.map(({ topic, lag, per_second }) => (
          <Line
            key={topic}
            label={topic}
            value={`${rate(per_second)} · lag ${count(lag)}`}
            to={to.events()}
          />
        ))}
        {matching > 0 && (
          <Line label="Still being matched" value={cappedCount(matching, pipeline)} to={to.events()} />
        )}
      </div>
    </Stage>
  );
}

function EndpointTopics({ pipeline }: Props): ReactNode {
  const { pending, lag, overdue_seconds } = pipeline.endpoints;
  return (
    <Stage title="Endpoint topics">
      <Group gap="xl">
        <Figure value={cappedCount(pending, pipeline)} label="pending" to={PENDING} />
        <Figure value={count(lag)} label="lag" to={PENDING} />
      </Group>
      <div className="stage-lines">
        <Line label="Longest overdue" value={duration(Math.round(overdue_seconds * 1000))} to={PENDING} />
      </div>
    </Stage>
  );
}

function Receivers({ pipeline: { endpoints, webhooks } }: Props): ReactNode {
  const states = [
    ['healthy', 'Active', false],
    ['failing', 'Failing', 'bad'],
    ['paused', 'Paused', 'warn'],
    ['disabled', 'Disabled', 'bad'],
  ] as const;
  return (
    <Stage title="Receivers">
      <Group gap="xl">
        <Figure
          value={rate(endpoints.delivered_per_second)}
          label="delivered"
          to={to.deliveries({ status: 'delivered' })}
        />
        <Figure
          value={rate(endpoints.failed_per_second)}
          label="failed"
          to={to.deliveries({ status: 'retrying' })}
          tone={Boolean(endpoints.failed_per_second) && 'warn'}
        />
      </Group>
      <div className="stage-lines in-pairs">
        {states.map(([state, label, tone]) => (
          <Line
            key={state}
            label={label}
            value={count(webhooks[state])}
            to={to.endpoints({ state })}
            tone={webhooks[state] > 0 && tone}
          />
        ))}
      </div>
    </Stage>
  );
}

function Retries({ pipeline }: Props): ReactNode {
  const { retry_steps, dead_letters: dead } = pipeline;
  return (
    <div className="stages retries">
      {retry_steps.map(({ step, waiting, lag, per_second }) => {
        const rows = to.deliveries({ status: 'retrying', retry_step: step });
        return (
          <Stage key={step} title={`Retry ${step}`}>
            <Figure value={cappedCount(waiting, pipeline)} label="waiting" to={rows} />
            <div className="stage-lines">
              <Line label="In" value={rate(per_second)} to={rows} />
              <Line label="Lag" value={count(lag)} to={rows} />
            </div>
          </Stage>
        );
      })}
      <Stage title="Dead letters">
        <Figure
          value={cappedCount(dead.count, pipeline)}
          label="to replay"
          to={to.deadLetters()}
          tone={dead.count > 0 && 'bad'}
        />
        <div className="stage-lines">
          <Line label="In" value={rate(dead.per_second)} to={to.deadLetters()} />
        </div>
      </Stage>
    </div>
  );
}

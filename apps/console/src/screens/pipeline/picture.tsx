import type { Schemas } from '@hookline/sdk';
import { Group, Title } from '@mantine/core';
import type { ReactNode } from 'react';
import { Link } from 'react-router';
import { Figure } from '../../parts/facts.js';
import { to } from '../../parts/links.js';
import { Notice } from '../../parts/notice.js';
import { CONDITIONS, type Condition, type Tone } from '../../parts/status.js';
import { count, duration, rate } from '../../text/format.js';
import './picture.css';

interface Props {
  pipeline: Schemas['Pipeline'];
}

/** A count of rows is a link to them. A rate, a wait and Kafka's lag count no rows that a list could show. */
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

function Line(props: { label: string; value: string; to?: string; tone?: Tone | false }): ReactNode {
  const { label, value, to, tone } = props;
  const common = { className: 'stage-line', 'data-tone': tone === false ? undefined : tone };
  const content = (
    <>
      <span>{label}</span> <b>{value}</b>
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

function Sources({ pipeline }: Props): ReactNode {
  const { sources, accepted_per_second, rejected, matching } = pipeline;
  return (
    <Stage title="Sources">
      <Group gap="xl">
        <Figure value={rate(accepted_per_second)} label="accepted" />
        <Figure
          value={cappedCount(rejected, pipeline)}
          label="rejected"
          to={to.rejected()}
          tone={rejected > 0 && 'warn'}
        />
      </Group>
      <div className="stage-lines">
        {sources.map(({ topic, lag, per_second }) => (
          <Line key={topic} label={topic} value={`${rate(per_second)} · lag ${count(lag)}`} />
        ))}
        {matching > 0 && <Line label="Still being matched" value={cappedCount(matching, pipeline)} />}
      </div>
    </Stage>
  );
}

function EndpointTopics({ pipeline }: Props): ReactNode {
  const { pending, lag, overdue_seconds } = pipeline.endpoints;
  return (
    <Stage title="Endpoint topics">
      <Group gap="xl">
        <Figure
          value={cappedCount(pending, pipeline)}
          label="pending"
          to={to.deliveries({ status: 'pending' })}
        />
        <Figure value={count(lag)} label="lag" />
      </Group>
      <div className="stage-lines">
        <Line label="Longest overdue" value={duration(Math.round(overdue_seconds * 1000))} />
      </div>
    </Stage>
  );
}

function Receivers({ pipeline: { endpoints, conditions } }: Props): ReactNode {
  return (
    <Stage title="Receivers">
      <Group gap="xl">
        <Figure value={rate(endpoints.delivered_per_second)} label="delivered" />
        <Figure
          value={rate(endpoints.failed_per_second)}
          label="failed"
          tone={Boolean(endpoints.failed_per_second) && 'warn'}
        />
      </Group>
      <div className="stage-lines in-pairs">
        {(Object.keys(CONDITIONS) as Condition[]).map((condition) => (
          <Line
            key={condition}
            label={CONDITIONS[condition].label}
            value={count(conditions[condition])}
            to={to.endpoints({ condition })}
            tone={condition !== 'healthy' && conditions[condition] > 0 && CONDITIONS[condition].tone}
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
      {retry_steps.map(({ step, waiting, lag, per_second }) => (
        <Stage key={step} title={`Retry ${step}`}>
          <Figure
            value={cappedCount(waiting, pipeline)}
            label="waiting"
            to={to.deliveries({ status: 'retrying', retry_step: step })}
          />
          <div className="stage-lines">
            <Line label="In" value={rate(per_second)} />
            <Line label="Lag" value={count(lag)} />
          </div>
        </Stage>
      ))}
      <Stage title="Dead letters">
        <Figure
          value={cappedCount(dead.count, pipeline)}
          label="to replay"
          to={to.deadLetters()}
          tone={dead.count > 0 && 'bad'}
        />
        <div className="stage-lines">
          <Line label="In" value={rate(dead.per_second)} />
        </div>
      </Stage>
    </div>
  );
}

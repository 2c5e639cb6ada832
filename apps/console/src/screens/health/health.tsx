import type { QueryOf, Schemas } from '@hookline/sdk';
import { Group, SegmentedControl, Skeleton } from '@mantine/core';
import type { ReactNode } from 'react';
import { LIVE_MS, useRead } from '../../api/queries.js';
import { Figure } from '../../parts/facts.js';
import { to } from '../../parts/links.js';
import { Loaded } from '../../parts/loaded.js';
import { onDemand } from '../../parts/on-demand.js';
import { Card, Section } from '../../parts/page.js';
import { useTerms } from '../../parts/use-terms.js';
import { count, duration, percent } from '../../text/format.js';
import type { Series } from './chart.js';
import { toneOfSuccess } from './success.js';

// The figures need not wait for the chart library.
const Chart = onDemand('chart', () => import('./chart.js'), <Skeleton className="chart" />);

type Step = Schemas['Statistics']['step'];
type Owner = Pick<QueryOf<'/api/statistics'>, 'tenant' | 'webhook_id'>;

const RANGES: { value: Step; label: string }[] = [
  { value: 'minute', label: '1 hour' },
  { value: 'hour', label: '24 hours' },
  { value: 'day', label: '30 days' },
];

/** Success, latency and backlog over time, of an endpoint, a tenant or everything. */
export function Health({ of: owner }: { of: Owner }): ReactNode {
  const [terms, change] = useTerms(['step']);
  const step = RANGES.find(({ value }) => value === terms.step)?.value ?? 'minute';
  const statistics = useRead('/api/statistics', { query: { ...owner, step } }, { everyMs: LIVE_MS });
  const ranges = (
    <SegmentedControl
      size="xs"
      aria-label="Period"
      data={RANGES}
      value={step}
      onChange={(step) => change({ step })}
    />
  );
  return (
    <Section title="Health" actions={ranges}>
      <Loaded query={statistics}>{({ data }) => <Panels statistics={data} owner={owner} />}</Loaded>
    </Section>
  );
}

function Panels({ statistics, owner }: { statistics: Schemas['Statistics']; owner: Owner }): ReactNode {
  const { totals, series, step, backlog, dead_letters } = statistics;
  const chart = (label: string, kind: 'bar' | 'line', format: typeof count, lines: Series[]): ReactNode =>
    !series.some((point) => lines.some(({ field }) => point[field])) ? (
      <div className="chart is-empty">None in this period</div>
    ) : (
      <Chart {...{ label, kind, format, lines, step }} points={series} />
    );
  return (
    <div className="columns narrow">
      <Card>
        <Group gap="xl">
          <Figure
            value={percent(totals.success_rate)}
            label="succeeded"
            tone={toneOfSuccess(totals.success_rate)}
          />
          <Figure value={count(totals.attempts)} label="attempts" />
        </Group>
        {chart('Attempts over time', 'bar', count, [
          { name: 'Delivered', field: 'delivered', color: '#2fa56f' },
          { name: 'Failed', field: 'failed', color: '#e5484d' },
        ])}
      </Card>
      <Card>
        <Group gap="xl">
          <Figure value={duration(totals.mean_duration_ms)} label="mean latency" />
          <Figure value={duration(totals.p95_duration_ms)} label="95% within" />
        </Group>
        {chart('Latency over time', 'line', duration, [
          { name: 'Mean', field: 'mean_duration_ms', color: '#5b7cfa' },
          { name: '95% within', field: 'p95_duration_ms', color: '#9aa3b5' },
        ])}
      </Card>
      <Card>
        <Group gap="xl">
          <Figure
            value={count(backlog)}
            label="waiting now"
            to={to.deliveries({ ...owner, status: 'waiting' })}
          />
          <Figure value={count(dead_letters)} label="dead now" to={to.deadLetters(owner)} />
        </Group>
        {chart('Backlog over time', 'line', count, [{ name: 'Waiting', field: 'backlog', color: '#e08c1a' }])}
      </Card>
    </div>
  );
}

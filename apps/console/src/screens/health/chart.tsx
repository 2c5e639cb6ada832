import type { Schemas } from '@hookline/sdk';
import {
  BarController,
  BarElement,
  CategoryScale,
  Chart as ChartJs,
  Legend,
  LinearScale,
  LineController,
  LineElement,
  PointElement,
  Tooltip,
} from 'chart.js';
import type { ReactNode } from 'react';
import { Chart as Canvas } from 'react-chartjs-2';

ChartJs.register(BarController, BarElement, LineController, LineElement, PointElement);
ChartJs.register(CategoryScale, LinearScale, Legend, Tooltip);
// These two read well on light and on dark.
ChartJs.defaults.color = '#7d8595';
ChartJs.defaults.borderColor = '#7d859524';
ChartJs.defaults.font = {
  ...ChartJs.defaults.font,
  family: getComputedStyle(document.body).fontFamily,
  size: 11,
};

type Point = Schemas['Statistics']['series'][number];

export interface Series {
  name: string;
  field: Exclude<keyof Point, 'at'>;
  color: string;
}

interface Props {
  label: string;
  kind: 'bar' | 'line';
  step: Schemas['Statistics']['step'];
  points: Point[];
  lines: Series[];
  format: (value: number | null) => string;
}

const CLOCK = new Intl.DateTimeFormat(undefined, { hour: '2-digit', minute: '2-digit' });
const DATE = new Intl.DateTimeFormat(undefined, { day: 'numeric', month: 'short', timeZone: 'UTC' });

export default function Chart({ label, kind, step, points, lines, format }: Props): ReactNode {
  const stacked = kind === 'bar';
  return (
    <div className="chart">
      <Canvas
        type={kind}
        aria-label={label}
        data={{
          labels: points.map(({ at }) => (step === 'day' ? DATE : CLOCK).format(new Date(at))),
          datasets: lines.map(({ name, field, color }) => {
            const data = points.map((point) => point[field]);
            // A value with no neighbour makes no line, and would not show.
            const isAlone = (index: number): boolean => (data[index - 1] ?? data[index + 1] ?? null) === null;
            return {
              label: name,
              data,
              backgroundColor: color,
              borderColor: color,
              borderWidth: stacked ? 0 : 2,
              pointRadius: data.map((_, index) => (isAlone(index) ? 2 : 0)),
            };
          }),
        }}
        options={{
          animation: false,
          maintainAspectRatio: false,
          interaction: { mode: 'index', intersect: false },
          scales: {
            x: { stacked, grid: { display: false }, ticks: { maxTicksLimit: 4, maxRotation: 0 } },
            y: {
              stacked,
              beginAtZero: true,
              border: { display: false },
              ticks: { maxTicksLimit: 4, precision: 0, callback: (value) => format(Number(value)) },
            },
          },
          plugins: {
            legend: { position: 'bottom', align: 'start', labels: { boxWidth: 8, boxHeight: 8 } },
            tooltip: {
              callbacks: { label: ({ dataset, parsed }) => `${dataset.label ?? ''}: ${format(parsed.y)}` },
            },
          },
        }}
      />
    </div>
  );
}

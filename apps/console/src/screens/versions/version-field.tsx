import type { Schemas } from '@hookline/sdk';
import { NativeSelect, type NativeSelectProps } from '@mantine/core';
import type { ReactNode } from 'react';
import { useRead } from '../../api/queries.js';

export function useVersions(): Schemas['Versions'] | undefined {
  return useRead('/api/versions', {}).data?.data;
}

interface Props extends Omit<NativeSelectProps, 'data' | 'value'> {
  value: string;
  /** The words for choosing no version. */
  none: string;
}

/** Shows nothing where there are no versions to choose from. */
export function VersionField({ none, ...field }: Props): ReactNode {
  const { current, versions = [] } = useVersions() ?? {};
  const dates = [...new Set([...versions.map(({ version }) => version), field.value])].filter(Boolean);
  if (dates.length === 0) return null;
  const options = dates
    .sort()
    .reverse()
    .map((date) => ({ value: date, label: date === current ? `${date} (current)` : date }));
  return <NativeSelect label="Version" data={[{ value: '', label: none }, ...options]} {...field} />;
}

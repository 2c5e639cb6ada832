import { ILike, type FindOperator } from 'typeorm';

/** A condition for text that holds `part`, in any case. What LIKE would take for a wildcard stays text. */
export function containing(part: string | undefined): FindOperator<string> | undefined {
  return part === undefined ? undefined : ILike(`%${part.replace(/[\\%_]/g, '\\$&')}%`);
}

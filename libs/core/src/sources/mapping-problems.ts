// Mistakes in a source that show only when its parts are seen together.
import { matchesType } from '../patterns.js';
import type { PathProblem } from '../plain-message.js';
import { usesIn, type PlaceUse } from './data-mapping.js';
import { shadows, type ChangeReading, type ChangeRule } from './debezium/change-rule.js';
import { mappingOf, usesOf, type Mapping, type TypeMapping } from './mapping.js';

/** As much of a source as these checks need. */
interface MappedSource extends Mapping {
  format: string;
  mappings?: TypeMapping[];
  changes?: ChangeReading;
  rename?: Map<string, string>;
}

const ONLY_DEBEZIUM = ['changes', 'missing_values', 'unavailable_value'];
const NOT_DEBEZIUM = ['type', 'rename', 'key_format'];

/** `given` names the settings that the file has for this source. */
export function sourceProblems(source: MappedSource, given: string[], isPattern: boolean): PathProblem[] {
  const isDebezium = source.format === 'debezium';
  const misplaced = given.filter((setting) => (isDebezium ? NOT_DEBEZIUM : ONLY_DEBEZIUM).includes(setting));
  if (misplaced.length > 0) {
    const message = isDebezium ? 'cannot be given with format: debezium' : 'needs format: debezium';
    return misplaced.map((setting) => ({ path: [setting], message }));
  }
  const rules = source.changes?.rules;
  if (isDebezium && !rules) return [{ path: ['changes'], message: 'is required with format: debezium' }];

  const canOccur = (pattern: string): boolean =>
    rules?.some(({ type }) => matchesType(pattern, type)) ?? !source.rename?.has(pattern);
  const unused = (source.mappings ?? []).filter(
    ({ type }) => !canOccur(type) && ![...(source.rename?.values() ?? [])].includes(type),
  );
  const message = rules ? 'fits no type under changes' : 'is renamed; give its public name';
  return [
    ...unused.map(({ type }) => ({ path: ['mappings', type], message })),
    ...(rules ?? []).flatMap((rule, index, all) => {
      const message = ruleProblem(
        rule,
        all.slice(0, index),
        mappingOf(source, rule.type) ?? source,
        isPattern,
      );
      return message ? { path: ['changes', index], message } : [];
    }),
  ];
}

function ruleProblem(
  rule: ChangeRule,
  earlier: ChangeRule[],
  { fields, data }: Mapping,
  isPattern: boolean,
): string | undefined {
  if (isPattern && rule.table === undefined) {
    return 'must name its table, since a pattern also matches the topics of tables that do not exist yet';
  }
  if (!data) return 'has no data; choose its columns, as in data: [row.id, row.status]';
  if (!fields.tenant && !fields.tenants?.length) {
    return 'has no tenant; place it, as in tenant: row.merchant_id or tenant: {constant: acme}';
  }
  for (const operation of rule.operations) {
    const first = earlier.find((other) => shadows(other, rule, operation));
    if (first) {
      return `comes too late, since ${first.type} takes every ${operation}; the first that fits counts`;
    }
  }
  return undefined;
}

export function mappingProblems(mapping: Mapping, format: string, within: PropertyKey[]): PathProblem[] {
  const problemsOf = (uses: PlaceUse[], problemOf: (use: PlaceUse) => string | undefined): PathProblem[] =>
    uses.flatMap((use) => {
      const message = problemOf(use);
      return message ? { path: [...within, ...use.path], message } : [];
    });
  const inData = usesIn(mapping.data, ['data']);
  const problems = [
    ...problemsOf(usesOf(mapping), (use) => placeProblem(use, format)),
    ...problemsOf(inData, (use) => leakProblem(use, inData)),
  ];
  if (mapping.fields.tenant && mapping.fields.tenants?.length) {
    const message = 'cannot be given with tenant; list every place under tenants';
    problems.push({ path: [...within, 'tenants'], message });
  }
  return problems;
}

function placeProblem({ place, isInTake }: PlaceUse, format: string): string | undefined {
  if (place.in === 'item' && !isInTake) return 'can name an item only within $take';
  if (format !== 'debezium') {
    return place.in === 'row' || place.in === 'before'
      ? `can name ${place.in} only with format: debezium`
      : undefined;
  }
  // These would go round the checks for values that the database did not give.
  const holdsRows = place.in === 'value' && ['after', 'before', 'payload'].includes(place.path[0] ?? 'after');
  return holdsRows ? 'must name a column as row.name, or its old value as before.name' : undefined;
}

/** Taking a whole, such as `before`, would send what is omitted from it elsewhere. Naming the field itself moves it. */
function leakProblem(use: PlaceUse, all: PlaceUse[]): string | undefined {
  const taken = fullPath(use);
  if (!taken || use.path.at(-1) === '$each') return undefined;
  const own = omittedPaths(use);
  const leaked = all
    .flatMap(omittedPaths)
    .find(
      (path) =>
        path.length > taken.length && startsWith(path, taken) && !own.some((one) => startsWith(path, one)),
    );
  return (
    leaked &&
    `holds ${leaked.slice(taken.length).join('.')}, which is omitted elsewhere; omit it here too, with $from and $omit`
  );
}

/** A row has the same columns before a change and after it. Items of different lists cannot be compared. */
function fullPath({ place }: PlaceUse): string[] | undefined {
  if (!('path' in place) || place.in === 'item') return undefined;
  return [place.in === 'before' ? 'row' : place.in, ...place.path];
}

function omittedPaths(use: PlaceUse): string[][] {
  const from = fullPath(use);
  return from ? use.omissions.map(({ path }) => [...from, ...path]) : [];
}

function startsWith(path: string[], start: string[]): boolean {
  return start.every((step, index) => path[index] === step);
}

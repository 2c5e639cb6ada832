// Several branches of an `anyOf` or a `oneOf` often refer to the same part of a schema. Ajv would check a value against
// it again for each one, which takes exponential time when they nest. Here each costly verdict is reached only once.
import type { ErrorObject, ValidateFunction } from 'ajv';
import { spendOrStop } from '#core';

/** A verdict that followed fewer references is cheaper to reach again than to keep. */
const FEWEST_CALLS_KEPT = 16;

type Place = Parameters<ValidateFunction>[1];
type Evaluated = NonNullable<ValidateFunction['evaluated']>;

interface Verdict extends Pick<Evaluated, 'props' | 'items'> {
  place: Place;
  /** How many dynamic anchors were set, since they change where a `$dynamicRef` leads. */
  anchors: number;
  error: ErrorObject | undefined;
}

export class ReferenceVerdicts {
  private readonly kept = new Map<ValidateFunction, Map<unknown, Verdict>>();
  private calls = 0;

  /** Rewrites a function that Ajv has generated so that every call to it, its own included, goes through `wrap`. */
  static inCode(code: string, name: string): string {
    const start = `return function ${name}(`;
    if (!code.includes(start)) return code;
    return `${code.replace(start, `const ${name} = self.verdicts.wrap(function (`)}); return ${name};`;
  }

  /** Verdicts hold for one event only. */
  forget(): void {
    if (this.kept.size > 0) this.kept.clear();
    this.calls = 0;
  }

  wrap(generated: (value: unknown, place: Place) => boolean): ValidateFunction {
    const validate = ((value: unknown, place: Place): boolean => {
      spendOrStop(4);
      const callsBefore = this.calls++;
      const known = this.kept.size > 0 && this.kept.get(validate)?.get(value);
      if (known && holdsAt(known, place)) return repeat(known, validate);

      const isValid = generated(value, place);
      // Only the first error is ever told, and the rest would pile up.
      if (validate.errors) validate.errors.length = 1;
      if (validate.evaluated?.dynamicProps) {
        spendOrStop(4 * Object.keys(validate.evaluated.props ?? {}).length);
      }
      if (this.calls - callsBefore >= FEWEST_CALLS_KEPT) {
        this.calls = callsBefore + 1;
        this.keep(validate, value, place);
      }
      return isValid;
    }) as ValidateFunction;
    return validate;
  }

  private keep(validate: ValidateFunction, value: unknown, place: Place): void {
    spendOrStop(100);
    const { props, items } = validate.evaluated ?? {};
    const verdict = {
      place,
      anchors: anchorsAt(place),
      error: validate.errors?.[0],
      props: copyOf(props),
      items,
    };
    this.kept.set(validate, (this.kept.get(validate) ?? new Map<unknown, Verdict>()).set(value, verdict));
  }
}

function holdsAt({ place: earlier, anchors }: Verdict, place: Place): boolean {
  return (
    earlier?.parentData === place?.parentData &&
    earlier?.parentDataProperty === place?.parentDataProperty &&
    anchors === anchorsAt(place)
  );
}

/** Ajv reads a call's outcome from the function's properties, and goes on to change what it finds there. */
function repeat({ error, props, items }: Verdict, validate: ValidateFunction): boolean {
  validate.errors = error ? [error] : null;
  if (validate.evaluated?.dynamicProps) validate.evaluated.props = copyOf(props);
  if (validate.evaluated?.dynamicItems) validate.evaluated.items = items;
  return !error;
}

function anchorsAt(place: Place): number {
  return Object.keys(place?.dynamicAnchors ?? {}).length;
}

function copyOf(props: Evaluated['props']): Evaluated['props'] {
  if (typeof props !== 'object') return props;
  spendOrStop(8 * Object.keys(props).length);
  return { ...props };
}

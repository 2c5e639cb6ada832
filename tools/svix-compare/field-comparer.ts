export interface FieldDifference {
  /** Such as `status` or `body.data.0.uid`. */
  field: string;
  /** Undefined where the field is missing. */
  svix: unknown;
  hookline: unknown;
}

type Fields = Record<string, unknown>;

const PREFIX = /^[a-z]+_(?=.{16})/;
const TIME = /^\d{4}-\d\d-\d\dT\d\d:\d\d:\d\d(\.\d+)?(Z|\+00:00)$/;
/** The two servers get each call together, but may act on it at their own pace. */
const TIME_TOLERANCE_MS = 10_000;

/** Values that each server makes up, and that need only look alike. */
const SHAPES: Partial<Record<string, RegExp>> = {
  iterator: /^[^-]/,
  prevIterator: /^-./,
  responseDurationMs: /^\d+$/,
  token: /^\S{20,}$/,
};

/** Svix keeps these lists as sets, in no order. */
const SETS = ['channels', 'eventTypes', 'sensitive'];

const inOrder = (name: string, value: unknown): unknown =>
  SETS.includes(name) && Array.isArray(value) ? value.toSorted() : value;

const isContainer = (value: unknown): value is Fields => typeof value === 'object' && value !== null;

/** Compares responses field by field. It remembers ids and times, so that each server must be consistent with itself. */
export class FieldComparer {
  private readonly hooklineIds = new Map<string, string>();
  private readonly svixIds = new Map<string, string>();
  /** By the id of what they belong to, and their field. */
  private readonly lastTimes = new Map<string, [svix: number, hookline: number]>();

  compare(svix: unknown, hookline: unknown, path: string[], owner?: unknown): FieldDifference[] {
    if (!isContainer(svix) || !isContainer(hookline) || Array.isArray(svix) !== Array.isArray(hookline)) {
      return this.agree(svix, hookline, path, owner) ? [] : [{ field: path.join('.'), svix, hookline }];
    }
    return Object.keys({ ...svix, ...hookline }).flatMap((name) =>
      this.compare(
        inOrder(name, svix[name]),
        inOrder(name, hookline[name]),
        [...path, name],
        [svix.id ?? svix.name, hookline.id ?? hookline.name],
      ),
    );
  }

  private agree(svix: unknown, hookline: unknown, path: string[], owner: unknown): boolean {
    const name = path.at(-1) ?? '';
    if (typeof svix !== typeof hookline || svix === undefined || typeof svix === 'object') {
      return svix === hookline;
    }
    if (path.some((step) => ['payload', 'metadata', 'schemas'].includes(step))) return svix === hookline;
    const pair = [svix, hookline].map(String) as [string, string];
    const shape = SHAPES[name];
    if (shape) return pair.every((text) => shape.test(text));
    if (['id', 'msgId', 'endpointId', 'svix-id', 'key'].includes(name)) return this.idsAgree(...pair);
    if (pair.every((text) => TIME.test(text))) return this.timesAgree(`${String(owner)} ${name}`, ...pair);
    return svix === hookline;
  }

  /** They have the same prefix, and neither was seen with another. That suits generated secrets too. */
  private idsAgree(svix: string, hookline: string): boolean {
    const prefixOf = (id: string): string | undefined => PREFIX.exec(id)?.[0];
    if (prefixOf(svix) === undefined || prefixOf(svix) !== prefixOf(hookline)) return false;
    if (!this.hooklineIds.has(svix) && !this.svixIds.has(hookline)) {
      this.hooklineIds.set(svix, hookline);
      this.svixIds.set(hookline, svix);
    }
    return this.hooklineIds.get(svix) === hookline;
  }

  /** They are close, and either both have changed since they were last seen, or neither. */
  private timesAgree(key: string, svixText: string, hooklineText: string): boolean {
    const [svix, hookline] = [Date.parse(svixText), Date.parse(hooklineText)];
    const [lastSvix, lastHookline] = this.lastTimes.get(key) ?? [svix, hookline];
    this.lastTimes.set(key, [svix, hookline]);
    // Svix rounds a time when it stores it.
    const svixChanged = Math.abs(svix - lastSvix) > 1;
    return Math.abs(svix - hookline) <= TIME_TOLERANCE_MS && svixChanged === (hookline !== lastHookline);
  }
}

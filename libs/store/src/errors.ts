import { DatabaseError } from 'pg';
import { QueryFailedError } from 'typeorm';
import { reasonOf } from '#runtime';

/** Text with a zero byte, or that is not UTF-8. */
const UNSTORABLE_TEXT = '22021';
const TIMED_OUT = '57014';
export const UNDEFINED_TABLE = '42P01';
const DATA_EXCEPTIONS = '22';
/** The part of Postgres that runs a trigger's RAISE, which can give any SQLSTATE and any message. */
const RAISE = 'exec_stmt_raise';
/** Connection exceptions, read-only and rolled-back transactions, lack of resources and shutdowns. */
const TRANSIENT = /^(08|25|40|53|57)/;
/** What pg and Node say of a connection that failed. They carry no SQLSTATE. */
const BROKEN_CONNECTION =
  /ECONN|EPIPE|ETIMEDOUT|EAI_AGAIN|EHOSTUNREACH|ENETUNREACH|connect|no answer|already released/i;

function answerIn(error: unknown): DatabaseError | undefined {
  const cause: unknown = error instanceof QueryFailedError ? error.driverError : error;
  return cause instanceof DatabaseError ? cause : undefined;
}

export function sqlStateOf(error: unknown): string | undefined {
  return answerIn(error)?.code;
}

/** A reason that may be shown without a key, and so leaves out any message that could quote a row. */
export function publicReasonOf(error: unknown): string {
  const { code = '', routine } = answerIn(error) ?? {};
  if (routine === RAISE) return `a trigger raised SQLSTATE ${code}; the log has its message`;
  return code.startsWith(DATA_EXCEPTIONS) ? `SQLSTATE ${code}; the log has its message` : reasonOf(error);
}

/** Whether Postgres is out of reach or busy, so that the same call may work later. */
export function isUnavailable(error: unknown): boolean {
  if (error instanceof AggregateError) return error.errors.some(isUnavailable);
  const sqlState = sqlStateOf(error);
  return sqlState
    ? TRANSIENT.test(sqlState)
    : error instanceof Error && BROKEN_CONNECTION.test(error.message);
}

/**
 * The schema has no rule that a well-formed row can break. So a violated constraint, a missing partition or a
 * trigger's error is the database's fault, and the row is good.
 */
function isRefusalOfData(error: unknown): boolean {
  const { code, routine } = answerIn(error) ?? {};
  return code === UNSTORABLE_TEXT && routine !== RAISE;
}

/** Each try that times out is slow, so a batch is cut into many parts at once. */
const PARTS_AFTER_TIMEOUT = 8;

/**
 * Writes a batch in order, and in smaller parts if it passes the statement timeout. Given `onRefused`, it also finds
 * a row with text that Postgres cannot hold, by halving, and the rest go on. If it fails, some parts may be written.
 */
export async function writeInParts<Item>(
  items: Item[],
  write: (items: Item[]) => Promise<void>,
  onRefused?: (item: Item, reason: string) => Promise<void>,
): Promise<void> {
  try {
    await write(items);
  } catch (error) {
    const [first] = items;
    const isRefusal = onRefused !== undefined && isRefusalOfData(error);
    if (isRefusal && first !== undefined && items.length === 1) {
      return onRefused(first, `Postgres refused it: ${(error as Error).message}`);
    }
    if (items.length < 2 || !(isRefusal || sqlStateOf(error) === TIMED_OUT)) throw error;
    const size = Math.ceil(items.length / (isRefusal ? 2 : PARTS_AFTER_TIMEOUT));
    for (let start = 0; start < items.length; start += size) {
      await writeInParts(items.slice(start, start + size), write, onRefused);
    }
  }
}

/** How many rows each step of a task takes: far fewer after a statement timeout, and then slowly more again. */
export class StepLimit {
  private rows: number;

  constructor(private readonly most: number) {
    this.rows = most;
  }

  async run<Result>(step: (limit: number) => Promise<Result>): Promise<Result> {
    const limit = this.rows;
    try {
      const result = await step(limit);
      this.rows = Math.min(Math.ceil(limit * 1.1), this.most);
      return result;
    } catch (error) {
      if (sqlStateOf(error) === TIMED_OUT) this.rows = Math.ceil(limit / PARTS_AFTER_TIMEOUT);
      throw error;
    }
  }
}

import pg from 'pg';

// Postgres gives up first, so a statement that waits for a lock is not left behind by its connection. It also
// ends the transaction of a process that has frozen. The planner is told that the working set is in memory.
export const SESSION_SETTINGS = {
  statement_timeout: '9s',
  idle_in_transaction_session_timeout: '5s',
  jit: 'off',
  random_page_cost: '1.1',
  // The event feed finds Hookline's transactions by this name. Were it given at login, PgBouncer would pass it on to other clients.
  application_name: 'hookline',
};

const SETTINGS = Object.entries(SESSION_SETTINGS);
// Unlike a SELECT, these take no snapshot, so a transaction can still choose its isolation level.
const SET_LOCAL = SETTINGS.map(([name, value]) => `SET LOCAL ${name} = '${value}';`).join(' ');
const SELECT_LOCAL = selectSettings({ isLocal: true });

function selectSettings({ isLocal }: { isLocal: boolean }): string {
  return `SELECT ${SETTINGS.map(([name, value]) => `set_config('${name}', '${value}', ${isLocal})`).join()}`;
}

/** What pg's types leave out. */
interface Wire {
  parse(statement: { text: string }): void;
  bind(portal: object): void;
  execute(portal: object): void;
}
interface InnerQuery {
  text: string;
  requiresPreparation(): boolean;
  submit(wire: Wire): unknown;
  prepare(wire: Wire): void;
  handleDataRow(message: unknown): void;
  handleCommandComplete(message: unknown, wire: Wire): void;
}
type Callback = (error: Error | null | undefined, result: unknown) => void;
const Query = pg.Query as unknown as new (text: unknown, values: unknown, callback: Callback) => InnerQuery;

/** Sends the settings ahead of a query, in its packet and its transaction, and hides their results. */
class QueryWithSettings extends Query {
  isFirstOfTransaction = (): boolean => true;
  private resultsToHide = 0;

  override submit(wire: Wire): unknown {
    if (this.isFirstOfTransaction() && !this.requiresPreparation()) {
      this.text = `${SET_LOCAL} ${this.text}`;
      this.resultsToHide = SETTINGS.length;
    }
    return super.submit(wire);
  }

  /** Everything up to the query's own Sync is one transaction, which a pooler keeps on one server connection. */
  override prepare(wire: Wire): void {
    if (this.isFirstOfTransaction()) {
      wire.parse({ text: SELECT_LOCAL });
      wire.bind({});
      wire.execute({});
      this.resultsToHide = 1;
    }
    super.prepare(wire);
  }

  override handleDataRow(message: unknown): void {
    if (this.resultsToHide === 0) super.handleDataRow(message);
  }

  override handleCommandComplete(message: unknown, wire: Wire): void {
    if (this.resultsToHide > 0) this.resultsToHide--;
    else super.handleCommandComplete(message, wire);
  }
}

/** Puts the settings in force for the session if the client has one to itself, or else for each transaction. */
export async function applySettings(client: pg.Client): Promise<void> {
  // A pooler makes up the process id that it greets a client with.
  const { processID } = client as pg.Client & { processID: number | null };
  const { rowCount } = await client.query(
    `${selectSettings({ isLocal: false })} WHERE pg_backend_pid() = $1::bigint`,
    [processID],
  );
  if (rowCount === 0) applyToEachTransaction(client);
}

function applyToEachTransaction(client: pg.Client): void {
  const enqueue = client.query.bind(client) as (query: object) => unknown;
  const isFirstOfTransaction = (): boolean => client.getTransactionStatus() === 'I';
  const send = (text: unknown, values: unknown, callback: Callback): void =>
    void enqueue(Object.assign(new QueryWithSettings(text, values, callback), { isFirstOfTransaction }));

  // The two forms that TypeORM uses.
  const query = (text: unknown, valuesOrCallback: unknown): unknown =>
    typeof valuesOrCallback === 'function'
      ? send(text, undefined, valuesOrCallback as Callback)
      : new Promise((resolve, reject) =>
          send(text, valuesOrCallback, (error, result) => (error ? reject(error) : resolve(result))),
        );
  Object.assign(client, { query });
}

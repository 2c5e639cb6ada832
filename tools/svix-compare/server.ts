export interface Response {
  status: number;
  /** JSON if it is that, or else the text. */
  body: unknown;
}

export interface RequestOptions {
  /** A string is sent as it is. */
  body?: object | string;
  headers?: Record<string, string>;
}

/** One of the two servers. In a request, `<name>` stands for a value that was kept from this server's responses. */
export class Server {
  private readonly kept = new Map<string, string>();

  constructor(
    readonly name: string,
    private readonly url: string,
    private readonly key: string,
  ) {}

  /** `request` is a method and a path under /api/v1. */
  async send(request: string, { body, headers }: RequestOptions = {}): Promise<Response> {
    const [method, path = ''] = request.split(' ');
    const given = Object.entries(headers ?? {}).map(([name, value]) => [name, this.fill(value)] as const);
    const response = await fetch(
      `${this.url.replace(/\/+$/, '')}/api/v1${this.fill(path, encodeURIComponent)}`,
      {
        method,
        headers: {
          authorization: `Bearer ${this.key}`,
          ...(body !== undefined && { 'content-type': 'application/json' }),
          ...Object.fromEntries(given),
        },
        body:
          body === undefined ? undefined : this.fill(typeof body === 'string' ? body : JSON.stringify(body)),
        redirect: 'manual',
        signal: AbortSignal.timeout(30_000),
      },
    );
    const text = await response.text();
    const isJson = text !== '' && response.headers.get('content-type')?.startsWith('application/json');
    return { status: response.status, body: isJson ? JSON.parse(text) : text };
  }

  /** `field` is a path into the body, such as `data.0.id`. */
  keep(name: string, { body }: Response, field: string): void {
    const value = field
      .split('.')
      .reduce((parent, step) => (parent as Record<string, unknown> | null)?.[step], body);
    this.kept.set(name, String(value));
  }

  fill(text: string, encode: (value: string) => string = String): string {
    return text.replace(/<(\w+)>/g, (_, name: string) => {
      const value = this.kept.get(name);
      if (value === undefined) throw new Error(`no call has kept <${name}>`);
      return encode(value);
    });
  }
}

/** The items of a list, or none for any other response. */
export function itemsOf({ body }: Response): Record<string, unknown>[] {
  return (body as { data?: Record<string, unknown>[] } | null)?.data ?? [];
}

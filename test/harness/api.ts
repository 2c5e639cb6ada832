import { expect } from '@jest/globals';
import type { Page, Problem } from './contract.js';

export interface ApiResponse<T = unknown> {
  status: number;
  contentType: string | null;
  headers: Headers;
  text: string;
  body: T;
}

/** A client of the admin API. */
export class Api {
  constructor(
    private readonly baseUrl: () => string,
    private readonly key: string | undefined,
  ) {}

  withKey(key: string | undefined): Api {
    return new Api(this.baseUrl, key);
  }

  /** Returns whatever the answer is. A string `body` is sent as it is, and anything else as JSON. */
  async request<T = unknown>(
    method: string,
    path: string,
    body?: unknown,
    headers: Record<string, string> = {},
  ): Promise<ApiResponse<T>> {
    const response = await fetch(this.baseUrl() + path, {
      method,
      headers: {
        ...(this.key !== undefined && { authorization: `Bearer ${this.key}` }),
        ...(body !== undefined && { 'content-type': 'application/json' }),
        ...headers,
      },
      body: typeof body === 'string' || body === undefined ? body : JSON.stringify(body),
    });
    const text = await response.text();
    const contentType = response.headers.get('content-type');
    const parsed = (contentType?.includes('json') ? JSON.parse(text) : undefined) as T;
    return { status: response.status, contentType, headers: response.headers, text, body: parsed };
  }

  /** Returns the body, and fails on any other status. */
  async call<T = unknown>(status: number, method: string, path: string, body?: unknown): Promise<T> {
    const response = await this.request<T>(method, path, body);
    if (response.status !== status) {
      throw new Error(`${method} ${path} answered ${response.status}, not ${status}: ${response.text}`);
    }
    return response.body;
  }

  /** Follows a list's cursor to its end. */
  async pages<T>(path: string, query: Record<string, string> = {}): Promise<T[][]> {
    const pages: T[][] = [];
    const params = new URLSearchParams({ limit: '250', ...query });
    for (;;) {
      const page = await this.call<Page<T>>(200, 'GET', `${path}?${params.toString()}`);
      pages.push(page.data);
      if (page.next_cursor === null) return pages;
      params.set('cursor', page.next_cursor);
    }
  }
}

/** Checks that an answer is a problem document, and that it names `field` or a part of it. */
export function expectProblem(response: ApiResponse, status: number, field?: string): void {
  expect(response).toMatchObject({
    status,
    contentType: expect.stringContaining('application/problem+json'),
    body: { status, type: expect.any(String), title: expect.any(String), detail: expect.any(String) },
  });
  if (field === undefined) return;
  const { errors = [] } = response.body as Problem;
  expect(errors.map((error) => error.field.split(/[.[]/)[0])).toContain(field);
}

/** Checks that a response is an error in the form of its route's API. */
export function expectError(
  { name, isSvix }: { name: string; isSvix: boolean },
  response: ApiResponse,
  status: number,
): void {
  expect([name, response.status]).toEqual([name, status]);
  if (!isSvix) return expectProblem(response, status);
  const text: unknown = expect.any(String);
  const invalid = { loc: expect.arrayContaining([text]), msg: text, type: text };
  expect(response.contentType).toContain('application/json');
  expect(response.body).toEqual(
    status === 422 ? { detail: expect.arrayContaining([invalid]) } : { code: text, detail: text },
  );
}

import { Header, type CallHandler, type ExecutionContext, type NestInterceptor } from '@nestjs/common';
import type { FastifyReply } from 'fastify';
import { map, type Observable } from 'rxjs';

const JSON_TYPE = 'application/json; charset=utf-8';

/** For a route whose method returns a string that is already JSON. */
export const ReturnsJsonText = (): MethodDecorator => Header('Content-Type', JSON_TYPE);

/** JSON that goes into a response as it was written. */
export class RawJson {
  constructor(readonly text: string) {}
}

/** `JSON.stringify`, for a value that can hold `RawJson`. */
export function toJson(value: unknown): string {
  if (value instanceof RawJson) return value.text;
  if (Array.isArray(value)) return `[${value.map(toJson).join()}]`;
  if (typeof value !== 'object' || value === null || value instanceof Date) return JSON.stringify(value);
  const members = Object.entries(value).filter(([, member]) => member !== undefined);
  return `{${members.map(([name, member]) => `${JSON.stringify(name)}:${toJson(member)}`).join()}}`;
}

/** Put it on a controller, so that it runs after each route's own interceptors, which need the value. */
export class RawJsonInterceptor implements NestInterceptor {
  intercept(context: ExecutionContext, next: CallHandler): Observable<string | undefined> {
    return next.handle().pipe(
      map((value: unknown) => {
        if (value === undefined) return undefined;
        context.switchToHttp().getResponse<FastifyReply>().type(JSON_TYPE);
        return toJson(value);
      }),
    );
  }
}

import type { IncomingMessage } from 'node:http';
import {
  createParamDecorator,
  HttpException,
  InternalServerErrorException,
  UseInterceptors,
  type ExecutionContext,
  type NestInterceptor,
} from '@nestjs/common';
import { catchError, concatMap, from, type Observable } from 'rxjs';
import { onlyEventOf } from './batch.js';
import { batchFailure } from './handlers.js';
import type { ReceiverOptions } from './receiver-options.js';
import { WebhookError } from './webhook-error.js';
import type { Webhook } from './webhook.js';

interface VerifiedRequest {
  webhooks: Webhook<unknown>[];
  options: ReceiverOptions;
  /** The event of a batch that the controller's method is being called for. */
  current?: Webhook<unknown>;
}

export const verifiedRequests = new WeakMap<IncomingMessage, VerifiedRequest>();

const eachEvent: NestInterceptor = {
  intercept(context, next) {
    const request = verifiedRequestOf(context);
    // Another parameter may be `@Res()`, which would acknowledge the whole batch after its first event.
    if (request.webhooks.length === 1 || context.getHandler().length !== 1) return next.handle();
    const calls = from(request.webhooks).pipe(
      concatMap((webhook) => {
        request.current = webhook;
        return next.handle();
      }),
    );
    return splittingOnFailure(calls, request);
  },
};

const wholeBatch: NestInterceptor = {
  intercept(context, next) {
    const request = verifiedRequestOf(context);
    return request.webhooks.length === 1 ? next.handle() : splittingOnFailure(next.handle(), request);
  },
};

/** Gives a controller's method the `Webhook` that `verifyWebhooks` accepted, and calls it for each event of a batch. */
export const VerifiedWebhook: () => ParameterDecorator = createParamDecorator(
  (_data: unknown, context) => {
    const { current, webhooks } = verifiedRequestOf(context);
    try {
      return current ?? onlyEventOf(webhooks);
    } catch (error) {
      throw error instanceof WebhookError ? exceptionOf(error) : error;
    }
  },
  [interceptedBy(eachEvent)],
);

/** Gives a controller's method all the events of a request, as a list of `Webhook`. */
export const VerifiedBatch: () => ParameterDecorator = createParamDecorator(
  (_data: unknown, context) => verifiedRequestOf(context).webhooks,
  [interceptedBy(wholeBatch)],
);

function interceptedBy(interceptor: NestInterceptor): ParameterDecorator {
  return (target, method = '') => {
    UseInterceptors(interceptor)(target, method, Object.getOwnPropertyDescriptor(target, method) ?? {});
  };
}

function splittingOnFailure(calls: Observable<unknown>, { options }: VerifiedRequest): Observable<unknown> {
  return calls.pipe(
    catchError((error: unknown) => {
      throw exceptionOf(batchFailure(error, options));
    }),
  );
}

function exceptionOf({ message, status }: WebhookError): HttpException {
  return new HttpException(message, status);
}

function verifiedRequestOf(context: ExecutionContext): VerifiedRequest {
  const request = context.switchToHttp().getRequest<IncomingMessage & { raw?: IncomingMessage }>();
  const verified = verifiedRequests.get(request.raw ?? request);
  if (verified) return verified;
  throw new InternalServerErrorException(
    "The request was not verified. Call verifyWebhooks(app, …) with this route's whole path, before app.listen().",
  );
}

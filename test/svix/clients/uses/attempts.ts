import { expect } from '@jest/globals';
import { MessageAttemptTriggerType, MessageStatus, StatusCodeClass, type Svix } from 'svix-2';
import { eventually, reply } from '../../../harness/index.js';
import { PAID, type Uses, anHourAgo, arrivalOf, idsOf, subscriber } from './use.js';

const { Fail, Success } = MessageStatus;
const withContent = true;

/** Publishes a message, and waits until it has ended with this status. */
async function publishUntil(svix: Svix, app: string, status: MessageStatus) {
  const message = await svix.message.create(app, PAID);
  await eventually(async () => {
    const { data } = await svix.messageAttempt.listAttemptedDestinations(app, message.id);
    expect(data.map((found) => [found.status, found.nextAttempt ?? null])).toEqual([[status, null]]);
  });
  return message;
}

export const ATTEMPTS: Uses = {
  'attempts are listed by endpoint and by message, and counted': async (svix) => {
    const { messageAttempt: attempts } = svix;
    const { app, endpoint, receiver } = await subscriber(svix, reply(200, {}, 'thanks'));
    const delivered = await publishUntil(svix, app, Success);
    receiver.answer = reply(500, {}, 'out of order');
    const failed = await publishUntil(svix, app, Fail);
    const common = {
      endpointId: endpoint,
      url: receiver.url,
      triggerType: MessageAttemptTriggerType.Scheduled,
    };
    const success = {
      ...common,
      msgId: delivered.id,
      status: Success,
      responseStatusCode: 200,
      response: 'thanks',
    };
    const failure = {
      ...common,
      msgId: failed.id,
      status: Fail,
      responseStatusCode: 500,
      response: 'out of order',
    };

    const all = await attempts.listByEndpoint(app, endpoint, { withContent });

    expect(all).toMatchObject({ data: [failure, failure, success], done: true });
    const [last, first, only] = idsOf(all);
    expect(await attempts.get(app, failed.id, last!)).toMatchObject({ ...failure, id: last });
    expect(idsOf(await attempts.listByMsg(app, failed.id, { endpointId: endpoint }))).toEqual([last, first]);
    expect(await attempts.listByEndpoint(app, endpoint, { status: Success, withMsg: true })).toMatchObject({
      data: [{ id: only, msg: { id: delivered.id, eventType: PAID.eventType } }],
    });
    const statusCodeClass = StatusCodeClass.Code5xx;
    expect(idsOf(await attempts.listByEndpoint(app, endpoint, { statusCodeClass }))).toEqual([last, first]);
    expect(await attempts.listAttemptedMessages(app, endpoint, { status: Fail, withContent })).toMatchObject({
      data: [{ ...PAID, id: failed.id, status: Fail, statusText: 'fail' }],
    });
    await eventually(async () =>
      expect(await svix.endpoint.getStats(app, endpoint)).toMatchObject({ success: 1, fail: 2, pending: 0 }),
    );
  },

  'failed messages are resent and recovered': async (svix) => {
    const { app, endpoint, receiver } = await subscriber(svix, 500);
    const [resent, recovered] = [await publishUntil(svix, app, Fail), await publishUntil(svix, app, Fail)];
    receiver.answer = 200;

    await svix.messageAttempt.resend(app, resent.id, endpoint);
    await eventually(async () =>
      expect(await svix.messageAttempt.listByMsg(app, resent.id, { status: Success })).toMatchObject({
        data: [{ responseStatusCode: 200 }],
      }),
    );
    const task = await svix.endpoint.recover(app, endpoint, { since: anHourAgo() });

    expect(task).toMatchObject({ task: 'endpoint.recover' });
    await arrivalOf(receiver, recovered, 3);
    await arrivalOf(receiver, resent, 3);
    await eventually(async () =>
      expect(await svix.backgroundTask.get(task.id)).toMatchObject({ id: task.id, status: 'finished' }),
    );
  },

  'a response and a payload are expunged': async (svix) => {
    const { app } = await subscriber(svix, reply(200, {}, 'private'));
    const { id } = await publishUntil(svix, app, Success);
    const [attempt] = idsOf(await svix.messageAttempt.listByMsg(app, id));
    expect(await svix.messageAttempt.get(app, id, attempt!)).toMatchObject({ response: 'private' });

    await svix.messageAttempt.expungeContent(app, id, attempt!);
    expect(await svix.messageAttempt.get(app, id, attempt!)).toMatchObject({ response: 'EXPUNGED' });

    await svix.message.expungeContent(app, id);
    expect((await svix.message.get(app, id, { withContent })).payload).toEqual({ expired: true });
  },
};

import { expect } from '@jest/globals';
import { type Uses, expectError, idsOf, subscriber } from './use.js';

export const ACCESS: Uses = {
  'health needs no valid key, and the rest does': async (_, connect) => {
    const stranger = connect('wrong');

    await stranger.health.get();

    await expectError(stranger.application.list(), 401, { code: 'authentication_failed' });
  },

  "a portal's token manages only its own application, until it logs out": async (svix, connect) => {
    const [mine, theirs] = [await subscriber(svix), await subscriber(svix)];

    const { token, url } = await svix.authentication.appPortalAccess(mine.app, {});

    const portal = connect(token);
    expect(url).toContain(token);
    expect(await portal.endpoint.patch(mine.app, mine.endpoint, { description: 'Mine' })).toMatchObject({
      description: 'Mine',
    });
    await expectError(portal.endpoint.list(theirs.app), 404);
    await portal.authentication.logout();
    await expectError(portal.endpoint.list(mine.app), 401);
  },

  "a read-only portal's token changes nothing, and can be expired": async (svix, connect) => {
    const { app, endpoint } = await subscriber(svix);

    // eslint-disable-next-line @typescript-eslint/no-deprecated -- Existing programs send it.
    const { token } = await svix.authentication.appPortalAccess(app, { readOnly: true });

    expect(idsOf(await connect(token).endpoint.list(app))).toEqual([endpoint]);
    await expectError(connect(token).endpoint.delete(app, endpoint), 403);
    await svix.authentication.expireAll(app, {});
    await expectError(connect(token).endpoint.list(app), 401);
  },
};

export const FIRST_GENERATION: Uses = {
  'the older call for a portal link gives a token too': async (svix, connect) => {
    const { app, endpoint } = await subscriber(svix);
    const older = svix.authentication as unknown as {
      dashboardAccess(app: string): Promise<{ token: string }>;
    };

    const { token } = await older.dashboardAccess(app);

    expect(idsOf(await connect(token).endpoint.list(app))).toEqual([endpoint]);
  },
};

import { expect, test } from '@jest/globals';
import { never, startHookline } from '../harness/index.js';

test("a failure's diagnosis comes from its code, and from its sentence only where no code was stored", async () => {
  const hookline = await startHookline({ HOOKLINE_RETRY_SCHEDULE: '100ms' });
  const { tenant, endpoint } = await hookline.subscriber(never, { timeout: 1 });
  const id = await tenant.post();
  const { last_error } = await endpoint.reaches(id, 'dead');
  const diagnosis = { summary: 'The receiver did not answer within 1000 ms.' };
  const expectDiagnosed = async () => {
    expect(await endpoint.delivery(id)).toMatchObject({
      diagnosis,
      attempts: [{ diagnosis }, { diagnosis }],
    });
    expect(await hookline.api.call(200, 'GET', '/api/dead-letters/causes')).toMatchObject({
      data: [{ diagnosis }],
    });
  };

  await hookline.sql(
    `UPDATE finished_deliveries SET last_error = 'Reworded.'; UPDATE separate_attempts SET error = 'Reworded.'`,
  );
  await expectDiagnosed();

  await hookline.sql(
    `UPDATE finished_deliveries SET last_error = '${last_error}', failure_code = NULL, failure_details = NULL;
     UPDATE separate_attempts SET error = '${last_error}', failure_code = NULL, failure_details = NULL`,
  );
  await expectDiagnosed();
});

// One installation serves all of these, since each start takes seconds.
import { beforeAll } from '@jest/globals';
import { startHookline, type Hookline } from '../harness/index.js';
import { CONTRACT_SETTINGS } from './contract.js';
import { describeAuthentication } from './http/authentication.js';
import { describeDestinationField } from './http/destination-field.js';
import { describeSignatures } from './http/signatures.js';
import { describeVerification } from './http/verification.js';

let hookline: Hookline;

beforeAll(async () => {
  hookline = await startHookline(CONTRACT_SETTINGS);
});

describeAuthentication(() => hookline);
describeDestinationField(() => hookline);
describeSignatures(() => hookline);
describeVerification(() => hookline);

import { getOneMessage, sendMessage } from 'execa';
import type { StudyJob } from '../job.js';
import { STUDIES } from './catalogue.js';
import { Rig } from './rig.js';

const job = (await getOneMessage()) as StudyJob;
const part = STUDIES[job.study]?.parts[job.part];
if (!part) throw new Error(`${job.study} has no part ${job.part}.`);

const rig = await Rig.connect(job);
await sendMessage({ figures: await part.run(rig), rows: rig.rows, faults: rig.faults });
// As in a scenario, exiting releases the requests that the service would wait for.
process.exit(0);

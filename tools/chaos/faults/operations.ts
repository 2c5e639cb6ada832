import { move } from '../load/endpoints.js';
import type { Fault, Scene } from './fault.js';

const DELIVERY_PROCESSES = { fewest: 2, most: 4 };

/** What an operator does on purpose, none of which may repeat a request. */
export const OPERATIONS: Fault[] = [
  {
    kind: 'add-process',
    seconds: 6,
    repeats: 'nothing',
    async inflict(scene) {
      if (scene.fleet.members('delivery').length >= DELIVERY_PROCESSES.most) await removeProcess(scene);
      return (await scene.fleet.start('delivery')).name;
    },
  },
  { kind: 'remove-process', seconds: 6, repeats: 'nothing', inflict: removeProcess },
  {
    kind: 'rolling-restart',
    seconds: 25,
    repeats: 'nothing',
    async inflict({ dice, fleet }) {
      const members = dice.shuffle(fleet.members());
      for (const member of members) await Promise.all([fleet.stop(member), fleet.start(member.role)]);
      return `${members.length} processes`;
    },
  },
  {
    kind: 'move-endpoint',
    seconds: 4,
    repeats: 'nothing',
    async inflict({ dice, api, endpoints }) {
      const moved = dice.shuffle(endpoints).slice(0, 3);
      for (const endpoint of moved) await move(api, endpoint);
      return moved.map(({ name }) => name).join(', ');
    },
  },
];

async function removeProcess({ dice, fleet, settle }: Scene): Promise<string> {
  if (fleet.members('delivery').length <= DELIVERY_PROCESSES.fewest) {
    await fleet.start('delivery');
    await settle();
  }
  const leaver = dice.pick('leaver', fleet.members('delivery'));
  await fleet.stop(leaver);
  return leaver.name;
}

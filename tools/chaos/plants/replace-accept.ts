import { Acceptor, type Arrival } from '#pipeline';

type Accept = Acceptor['accept'];

/** Puts `bug` in front of the one way in for events. */
export function replaceAccept(bug: (batch: Arrival[], accept: Accept) => ReturnType<Accept>): void {
  const accept = Reflect.get<Acceptor, 'accept'>(Acceptor.prototype, 'accept');
  Acceptor.prototype.accept = function (this: Acceptor, batch) {
    return bug(batch, accept.bind(this));
  };
}

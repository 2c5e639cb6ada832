import { Acceptor, type Arrival } from '#pipeline';

type Accept = Acceptor['accept'];

/** Wraps `Acceptor.accept`, which every event passes through, in `bug`. */
export function replaceAccept(bug: (batch: Arrival[], accept: Accept) => ReturnType<Accept>): void {
  const accept = Reflect.get<Acceptor, 'accept'>(Acceptor.prototype, 'accept');
  Acceptor.prototype.accept = function (this: Acceptor, batch) {
    return bug(batch, accept.bind(this));
  };
}

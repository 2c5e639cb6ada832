import { Button } from '@mantine/core';
import type { ReactNode } from 'react';
import { addressIn } from './address.js';
import { IS_FRAMED, keptKey } from './kept-keys.js';

/** For an operator who has opened a customer's link. It leads to the same screen, under their own key. */
export function BackToConsole(): ReactNode {
  if (IS_FRAMED || !keptKey()) return null;
  return (
    <Button variant="default" onClick={() => location.assign(addressIn())}>
      Back to the console
    </Button>
  );
}

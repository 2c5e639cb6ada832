import type { ReactNode } from 'react';
import { HOOKLINE_URL } from '../api/client.js';
import { PLAIN_BRANDING, useBranding } from '../look/branding.js';
import mark from './mark.svg';

export function Brand(): ReactNode {
  const { name, has_logo } = useBranding();
  const ownMark = name === PLAIN_BRANDING.name ? mark : undefined;
  const logo = has_logo ? `${HOOKLINE_URL}/api/branding/logo` : ownMark;
  return (
    <div className="brand">
      {logo && <img src={logo} alt="" />}
      {name}
    </div>
  );
}

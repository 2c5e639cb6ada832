import {
  BookOpen,
  Building2,
  ChartColumn,
  FileX,
  KeyRound,
  MailX,
  ScrollText,
  Send,
  Tags,
  TriangleAlert,
  Webhook,
  Workflow,
  Zap,
} from 'lucide-react';
import { useEffect, useRef, type ReactNode } from 'react';
import { NavLink, useLocation } from 'react-router';
import { useSession } from '../session/session.js';

const PLACES = [
  { to: '/pipeline', label: 'Pipeline', Icon: Workflow },
  { to: '/attention', label: 'Needs attention', Icon: TriangleAlert },
  { to: '/endpoints', label: 'Endpoints', Icon: Webhook, isForAll: true, startsGroup: true },
  { to: '/deliveries', label: 'Deliveries', Icon: Send, isForAll: true },
  { to: '/events', label: 'Events', Icon: Zap, isForAll: true },
  { to: '/dead-letters', label: 'Dead letters', Icon: MailX, isForAll: true },
  { to: '/rejected', label: 'Rejected records', Icon: FileX },
  { to: '/tenants', label: 'Tenants', Icon: Building2, startsGroup: true },
  { to: '/usage', label: 'Usage', Icon: ChartColumn },
  { to: '/event-types', label: 'Event types', Icon: Tags, isForAll: true },
  { to: '/keys', label: 'API keys', Icon: KeyRound },
  { to: '/audit', label: 'Audit log', Icon: ScrollText },
  { to: '/reference', label: 'API reference', Icon: BookOpen },
];

/** On a phone the menu scrolls sideways. `scrollIntoView` would also move the page, and where Tab starts from. */
function centreCurrentPlace(menu: HTMLElement): void {
  const place = menu.querySelector('[aria-current]')?.getBoundingClientRect();
  if (place) menu.scrollBy(place.left + (place.width - menu.clientWidth) / 2, 0);
}

export function Navigation(): ReactNode {
  const { isOperator } = useSession();
  const { pathname } = useLocation();
  const menu = useRef<HTMLElement>(null);
  useEffect(() => {
    if (menu.current) centreCurrentPlace(menu.current);
  }, [pathname]);
  return (
    <nav ref={menu} className="navigation" aria-label="Main">
      {PLACES.filter(({ isForAll }) => isOperator || isForAll).map(({ to, label, Icon, startsGroup }) => (
        <NavLink key={to} to={to} data-starts-group={startsGroup}>
          <Icon size={16} />
          {label}
        </NavLink>
      ))}
    </nav>
  );
}

import { Kbd, TextInput } from '@mantine/core';
import { useHotkeys } from '@mantine/hooks';
import { Search } from 'lucide-react';
import { useEffect, useRef, type ReactNode } from 'react';
import { useNavigate } from 'react-router';
import { to } from '../parts/links.js';
import { useTerms } from '../parts/use-terms.js';

export function SearchBox(): ReactNode {
  const navigate = useNavigate();
  const [{ q }] = useTerms(['q']);
  const input = useRef<HTMLInputElement>(null);
  useHotkeys([['/', () => input.current?.select()]]);
  useEffect(() => {
    if (input.current) input.current.value = q ?? '';
  }, [q]);
  return (
    <form
      className="search-box"
      role="search"
      onSubmit={(event) => {
        event.preventDefault();
        void navigate(to.search(input.current?.value.trim() ?? ''));
      }}
    >
      <TextInput
        ref={input}
        aria-label="Search"
        placeholder="Find an id, tag, key, tenant or URL"
        leftSection={<Search size={15} />}
        rightSection={<Kbd size="xs">/</Kbd>}
      />
    </form>
  );
}

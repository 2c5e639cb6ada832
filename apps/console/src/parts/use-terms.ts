import { useNavigate, useSearchParams } from 'react-router';

export type Terms = Partial<Record<string, string>>;

/** These terms of the address, and a way to change them. The address is the only place that they live. */
export function useTerms(names: string[]): [Terms, (changes: Terms) => void] {
  const [query] = useSearchParams();
  const navigate = useNavigate();
  const change = (changes: Terms): void => {
    // Another field may have changed the address since this render.
    const next = new URLSearchParams(location.search);
    for (const [name, value] of Object.entries(changes)) {
      if (value) next.set(name, value);
      else next.delete(name);
    }
    void navigate({ search: next.toString() }, { replace: true });
  };
  return [Object.fromEntries([...query].filter(([name, value]) => names.includes(name) && value)), change];
}

import { useState, type ChangeEvent } from 'react';
import { faultIn } from '../api/problems.js';

type Control = HTMLInputElement | HTMLTextAreaElement | HTMLSelectElement;

interface Binding {
  value: string;
  onChange: (event: ChangeEvent<Control>) => void;
  error: string | undefined;
}

export interface Fields<Values> {
  values: Values;
  set: (changes: Partial<Values> | ((values: Values) => Partial<Values>)) => void;
  /** The props of a text control. A field has the name that the API gives it, and so finds its own error. */
  bind: (name: keyof Values & string, error: Error | null) => Binding;
}

export function useFields<Values extends object>(initial: Values): Fields<Values> {
  const [values, setValues] = useState(initial);
  const set: Fields<Values>['set'] = (changes) =>
    setValues((before) => ({ ...before, ...(typeof changes === 'function' ? changes(before) : changes) }));
  return {
    values,
    set,
    bind: (name, error) => ({
      value: String(values[name]),
      onChange: ({ target }) => set({ [name]: target.value } as Partial<Values>),
      error: faultIn(error, name),
    }),
  };
}

/** A blank field is null. One that is left out stays so, here and in `textOrNull`. */
export function numberOrNull(text: string | undefined): number | null | undefined {
  if (text === undefined) return undefined;
  return text === '' ? null : Number(text);
}

export function textOrNull(text: string | undefined): string | null | undefined {
  return text === undefined ? undefined : text.trim() || null;
}

import { spend, type Steps } from '../work/steps.js';

/** `JSON.parse` cannot pause. Up to this length it takes under 10 ms, whatever the text holds. */
const LONGEST_AT_ONCE = 128 * 1024;

const TOKEN = /[\s,:]*([[\]{}]|"[^"\\]*(?:\\.[^"\\]*)*"|[^\s,\]}]+)/y;

/** Gives what `JSON.parse` gives. The text must be valid JSON. */
export function* parseInSteps(json: string): Steps<unknown> {
  if (json.length <= LONGEST_AT_ONCE) {
    if (spend(json.length >> 2)) yield;
    return JSON.parse(json) as unknown;
  }
  const root: unknown[] = [];
  const outer: object[] = [];
  let container: object = root;
  let name: string | undefined;
  for (let place = 0; root.length === 0 || container !== root;) {
    TOKEN.lastIndex = place;
    const token = TOKEN.exec(json)?.[1] ?? '';
    place = TOKEN.lastIndex;
    if (spend(10 + (token.length >> 3))) yield;
    if (token === ']' || token === '}') {
      container = outer.pop() ?? root;
      continue;
    }
    const value: unknown = token === '[' ? [] : token === '{' ? {} : JSON.parse(token);
    if (Array.isArray(container)) container.push(value);
    else if (name === undefined) name = value as string;
    else {
      // To assign a member named `__proto__` would set the prototype.
      Object.defineProperty(container, name, { value, enumerable: true, writable: true, configurable: true });
      name = undefined;
    }
    if (typeof value === 'object' && value !== null) {
      outer.push(container);
      container = value;
    }
  }
  return root[0];
}

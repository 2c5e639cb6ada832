import { visit } from 'jsonc-parser';

interface Token {
  text: string;
  kind?: 'name' | 'string' | 'literal';
}

/** Deeper levels are not indented further, so that the layout grows no faster than the text. */
const DEEPEST_INDENT = 16;

/** Indents JSON without reading its values, so each keeps its own digits and escapes. Undefined for other text. */
export function layOutJson(json: string): Token[] | undefined {
  const tokens: Token[] = [];
  const errors: unknown[] = [];
  let depth = 0;
  const newLine = (): string => `\n${'  '.repeat(Math.min(depth, DEEPEST_INDENT))}`;
  const open = (bracket: string): void => {
    depth++;
    tokens.push({ text: bracket }, { text: newLine() });
  };
  const close = (bracket: string): void => {
    depth--;
    if (tokens.at(-1)?.text.startsWith('\n')) tokens.pop();
    else tokens.push({ text: newLine() });
    tokens.push({ text: bracket });
  };
  const copy = (kind: Token['kind'], offset: number, length: number): void =>
    void tokens.push({ text: json.slice(offset, offset + length), kind });

  try {
    visit(
      json,
      {
        onObjectBegin: () => open('{'),
        onObjectEnd: () => close('}'),
        onArrayBegin: () => open('['),
        onArrayEnd: () => close(']'),
        onObjectProperty: (_name, offset, length) => copy('name', offset, length),
        onLiteralValue: (value, offset, length) =>
          copy(typeof value === 'string' ? 'string' : 'literal', offset, length),
        onSeparator: (mark) => void tokens.push({ text: mark === ':' ? ': ' : `,${newLine()}` }),
        onError: (error) => void errors.push(error),
      },
      { disallowComments: true },
    );
  } catch {
    // A receiver's answer can nest deeper than the stack.
    return undefined;
  }
  return errors.length === 0 ? tokens : undefined;
}

export function indentJson(json: string): string {
  return layOutJson(json)?.reduce((text, token) => text + token.text, '') ?? json;
}

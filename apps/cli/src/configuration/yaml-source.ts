import { LineCounter, isAlias, isScalar, parseDocument, visit } from 'yaml';
import type { Document, Scalar } from 'yaml';
import { JSON_NUMBER, readJson } from '#core';
import { Failure } from '../client/exit-code.js';
import { offsetOf } from '../input/yaml-offset.js';
import { counted } from '../terminal/words.js';

export type Path = (string | number)[];

const MOST_PROBLEMS_SHOWN = 50;
/** Enough for every webhook to share several anchors. */
const MOST_ALIASES = 1_000_000;

/** A YAML file, and what is wrong with it by line. Its numbers are held as `readJson` holds them. */
export class YamlSource {
  readonly value: unknown;
  private readonly lines = new LineCounter();
  private readonly document: Document;
  private readonly problems: { line: number; message: string }[] = [];

  /** @throws Failure if it is not YAML, or if readers of YAML would differ on what it says. */
  constructor(
    private readonly name: string,
    text: string,
  ) {
    this.document = parseDocument(text, {
      lineCounter: this.lines,
      schema: 'core',
      merge: true,
      stringKeys: true,
      resolveKnownTags: false,
      // A pretty error quotes its line, which could hold a secret.
      prettyErrors: false,
    });
    for (const { code, pos, message } of [...this.document.errors, ...this.document.warnings]) {
      this.reportAt(
        pos[0],
        code === 'MULTIPLE_DOCS' ? 'a second document starts; keep one to a file' : message,
      );
    }
    this.checkNodes();
    this.throwProblems();
    try {
      // The copy gives each alias its own object.
      this.value = JSON.parse(JSON.stringify(this.document.toJS({ maxAliasCount: MOST_ALIASES })));
    } catch (error) {
      throw new Failure(`${name}: its aliases cannot be expanded: ${(error as Error).message}`);
    }
  }

  /** The file's name and the line of a value, or of the nearest thing around it that is written there. */
  placeOf(path: Path): string {
    return `${this.name}:${this.lines.linePos(offsetOf(this.document, path)).line}`;
  }

  report(path: Path, message: string): void {
    this.reportAt(offsetOf(this.document, path), message);
  }

  throwProblems(): void {
    if (this.problems.length === 0) return;
    const shown = this.problems.sort((one, other) => one.line - other.line).slice(0, MOST_PROBLEMS_SHOWN);
    const lines = shown.map(({ line, message }) => `${this.name}:${line}: ${message}`);
    throw new Failure(
      `${lines.join('\n')}\nFound ${counted(this.problems.length, 'error')}. Nothing was changed.`,
    );
  }

  private reportAt(offset: number, message: string): void {
    this.problems.push({ line: Math.max(this.lines.linePos(offset).line, 1), message });
  }

  private checkNodes(): void {
    const anchors = new Map<string, unknown>();
    visit(this.document, {
      Node: (place, node, ancestors) => {
        const report = (message: string): void => this.reportAt(node.range?.[0] ?? 0, message);
        if (isAlias(node)) {
          const target = anchors.get(node.source);
          if (!target) report('an alias has no anchor before it; quote text that starts with *');
          else if (ancestors.some((one) => one === target)) report('an alias is inside its own anchor');
          return;
        }
        if (node.anchor) anchors.set(node.anchor, node);
        if (!isScalar(node)) return;
        const fault = faultOf(node, place === 'key');
        if (fault) report(fault);
        else if (typeof node.value === 'number') node.value = readJson(node.source ?? '');
      },
    });
  }
}

function faultOf({ value, source = '', type, tag }: Scalar, isKey: boolean): string | undefined {
  if (typeof value === 'number' && !JSON_NUMBER.test(source)) {
    return 'a number is not written as JSON would write it; use plain decimal digits, or quote it if it is text';
  }
  if (typeof value !== 'string') return undefined;
  if (/[\0\p{Cs}]/u.test(value)) return 'text holds a NUL or a broken Unicode character';
  if (isKey || type !== 'PLAIN' || tag) return undefined;
  if (/^(yes|Yes|YES|no|No|NO|on|On|ON|off|Off|OFF)$/.test(value)) {
    return `${value} could be text or a boolean; quote it, or write true or false`;
  }
  return /^-?\d{1,3}(_\d{3})+$/.test(value)
    ? `${value} could be text or a number; quote it, or leave out each _`
    : undefined;
}

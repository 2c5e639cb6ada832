import { existsSync, readFileSync } from 'node:fs';
import { LineCounter, isAlias, isScalar, parseDocument, visit } from 'yaml';
import { configFile, plainMessage, plainProblems, refuseSettings, type Source } from '#core';
import { offsetOf } from '../input/yaml-offset.js';

const USUAL_FILE = 'hookline.yaml';

/** The sources in the file that HOOKLINE_CONFIG names, or in `hookline.yaml`. Undefined if there is no file. */
export function readSourceFile(variables: Record<string, string | undefined>): Source[] | undefined {
  const named = variables.HOOKLINE_CONFIG?.trim() ?? '';
  const file = named || USUAL_FILE;
  if (!named && !existsSync(file)) return undefined;
  let text: string;
  try {
    text = new TextDecoder().decode(readFileSync(file));
  } catch (error) {
    return refuse([`${file} cannot be read (${String((error as NodeJS.ErrnoException).code)})`]);
  }

  const lineCounter = new LineCounter();
  // Every scalar is text, so that a tenant of 007 or a type named `no` stays what was written.
  const document = parseDocument(text, { lineCounter, schema: 'failsafe', merge: true, prettyErrors: false });
  const at = (offset: number, problem: string): string =>
    `${file}:${lineCounter.linePos(offset).line}: ${problem}`;
  const mistakes = document.errors.map(({ pos, message }) => at(pos[0], message));
  visit(document, {
    Alias(_, alias, holders) {
      const [target, start = 0] = [alias.resolve(document), alias.range?.[0]];
      if (!target) mistakes.push(at(start, 'a value that starts with * must be in quotes'));
      else if (holders.includes(target)) mistakes.push(at(start, `*${alias.source} stands within itself`));
    },
    // YAML joins two items into one if the comma or the dash between them is missing.
    Seq(_, { flow, items }) {
      for (const item of items) {
        if (!isScalar(item) || item.type !== 'PLAIN' || !item.range) continue;
        const [start, end] = item.range;
        if (!(flow ? /\s/ : /\n/).test(text.slice(start, end))) continue;
        const advice = `separate them with ${flow ? 'a comma' : 'a dash'}, or put one value in quotes`;
        mistakes.push(at(start, `${JSON.stringify(item.value)} is probably two values; ${advice}`));
      }
    },
    Pair(_, { key, value }) {
      if (!isScalar(key) || key.source !== '<<' || key.type !== 'PLAIN') return;
      const merged = isAlias(value) ? value.resolve(document) : value;
      if (isScalar(merged)) mistakes.push(at(key.range?.[0] ?? 0, '<< must be given fields to merge'));
    },
  });
  if (mistakes.length > 0) refuse(mistakes);

  let written: unknown;
  try {
    written = document.toJS();
  } catch (error) {
    return refuse([`${file}: ${(error as Error).message}`]);
  }
  const { data, error } = configFile.safeParse(written ?? {}, { error: plainMessage });
  if (!error) return data.sources;
  return refuse(
    plainProblems(error).map(({ path, message }) =>
      at(
        offsetOf(document, path),
        `${path.join('.') || 'the file'} ${message.replace('a JSON object', 'fields, as in name: value')}`,
      ),
    ),
  );
}

function refuse(problems: string[]): never {
  return refuseSettings(problems.map((problem) => `HOOKLINE_CONFIG ${problem}`));
}

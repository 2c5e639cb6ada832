/** The first block of code under a heading. */
export function snippetUnder(markdown: string, heading: string): string {
  const section = markdown.split(`# ${heading}\n`)[1] ?? '';
  const snippet = /```\w+\n(.*?)```/s.exec(section)?.[1];
  if (!snippet) throw new Error(`There is no code under "${heading}".`);
  return snippet;
}

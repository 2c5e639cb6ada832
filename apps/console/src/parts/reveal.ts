/** The `ref` of what answers a press. Enter can send a form from a field that is a whole screen away from its answer. */
export function reveal(element: HTMLElement | null): void {
  element?.scrollIntoView({ block: 'nearest' });
}

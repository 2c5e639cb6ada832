/**
 * A double click is one press, and so is an Enter that is held down. Otherwise the rest would go to whatever the
 * first had put in its place, such as the button that confirms a deletion.
 */
export function ignoreRepeatedPresses(): void {
  const ignore = (event: Event): void => {
    event.preventDefault();
    event.stopPropagation();
  };
  const onClick = (event: MouseEvent): void => {
    if (event.detail > 1 && (event.target as Element).closest('button')) ignore(event);
  };
  const onKeyDown = (event: KeyboardEvent): void => {
    if (event.repeat && event.key === 'Enter' && !(event.target instanceof HTMLTextAreaElement)) {
      ignore(event);
    }
  };
  addEventListener('click', onClick, { capture: true });
  addEventListener('keydown', onKeyDown, { capture: true });
}

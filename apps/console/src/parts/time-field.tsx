import { Input, type InputWrapperProps } from '@mantine/core';
import {
  useEffect,
  useEffectEvent,
  useId,
  useRef,
  useState,
  type ReactNode,
  type SyntheticEvent,
} from 'react';
import { localInputOf } from '../text/format.js';

interface Props extends Pick<InputWrapperProps, 'description' | 'error' | 'size' | 'required'> {
  label: string;
  /** RFC 3339, or empty. */
  value: string;
  /** It is not called for a time that is only partly typed. */
  onChange: (value: string) => void;
  /** While this is true, the field shows something other than `value`, and its form cannot be sent. */
  onUnfinished?: (isUnfinished: boolean) => void;
}

/**
 * A time in the device's zone. A date alone means the start of that day. It takes two inputs, since a
 * `datetime-local` one keeps a date to itself until it has a time too.
 */
export function TimeField({
  label,
  value,
  onChange,
  onUnfinished,
  error,
  size,
  required,
  description,
}: Props): ReactNode {
  const id = useId();
  const [dateInput, timeInput] = [useRef<HTMLInputElement>(null), useRef<HTMLInputElement>(null)];
  const [fault, setFault] = useState('');
  const [isInUse, setIsInUse] = useState(false);
  const inputs = (): [HTMLInputElement, HTMLInputElement] | [] =>
    dateInput.current && timeInput.current ? [dateInput.current, timeInput.current] : [];

  const check = (date: HTMLInputElement, time: HTMLInputElement): boolean => {
    const found = faultOf(date, time);
    date.setCustomValidity(found);
    setFault(found);
    onUnfinished?.(found !== '');
    return found === '';
  };

  const read = ({ target }: SyntheticEvent): void => {
    const [date, time] = inputs();
    if (!date || !time) return;
    // A date that has been cleared takes its time with it.
    if (target === date && value && !date.value && !date.validity.badInput) time.value = '';
    if (!check(date, time)) return;
    const typed = date.value && new Date(`${date.value}T${time.value || '00:00'}`).toISOString();
    if (localInputOf(typed) !== localInputOf(value)) onChange(typed);
  };

  const show = useEffectEvent(() => {
    const [date, time] = inputs();
    if (!date || !time || isInUse) return;
    [date.value = '', time.value = ''] = localInputOf(value).split('T');
    check(date, time);
  });
  useEffect(() => show(), [value]);

  const isFaulty = Boolean(error) || (fault !== '' && !isInUse);
  return (
    <Input.Wrapper id={id} {...{ label, description, size, required }} error={(!isInUse && fault) || error}>
      <div
        className="time-field"
        onChange={read}
        // A browser tells of no change while a value stays incomplete.
        onKeyUp={read}
        onFocus={() => setIsInUse(true)}
        onBlur={(event) => {
          read(event);
          if (event.currentTarget.contains(event.relatedTarget)) return;
          setIsInUse(false);
          const [date, time] = inputs();
          if (date?.value && time?.validity.valid) time.value ||= '00:00';
        }}
      >
        {/* Without a `max`, a browser lets the year run on to six digits. */}
        <Input
          ref={dateInput}
          id={id}
          type="date"
          min="1970-01-02"
          max="9999-12-30"
          size={size}
          required={required}
          error={isFaulty}
        />
        <Input
          ref={timeInput}
          id={`${id}-time`}
          type="time"
          aria-label={`${label}, time of day`}
          size={size}
          error={isFaulty}
        />
      </div>
    </Input.Wrapper>
  );
}

function faultOf(date: HTMLInputElement, time: HTMLInputElement): string {
  const { badInput, rangeUnderflow, rangeOverflow, valueMissing } = date.validity;
  if (badInput || rangeUnderflow || rangeOverflow) return 'Give a whole, real date, after 1970.';
  if (time.validity.badInput) return 'Finish the time of day, or clear it.';
  return valueMissing || (time.value && !date.value) ? 'Give a date.' : '';
}

import { z } from 'zod';

/** How the console looks, and who may embed it. */
export interface PortalSettings {
  name: string;
  logoFile: string | undefined;
  /** `#rrggbb`. */
  color: string | undefined;
  origins: string[];
}

const HOST = String.raw`(\*\.)?[a-z\d-]+(\.[a-z\d-]+)*`;
const ORIGIN = new RegExp(String.raw`^https?://${HOST}(:\d{1,5})?/?$`);

/** It goes into a Content-Security-Policy header as it is, so nothing but a host source may pass. */
export const framingOrigin = z
  .string()
  .toLowerCase()
  .refine(
    (text) => ORIGIN.test(text) && URL.canParse(text.replace('*.', '')),
    'must be origins such as https://app.example.com or https://*.example.com, with no path',
  )
  .transform((text) => text.replace(/\/$/, ''));

export const hexColor = z
  .string()
  .toLowerCase()
  .regex(/^#?([\da-f]{3}){1,2}$/, 'must be a colour such as #0a7cff or #07f')
  .transform((text) => text.replace('#', ''))
  .transform((digits) => `#${digits.length === 3 ? digits.replace(/./g, '$&$&') : digits}`);

/** Comes out with no slash at its end. */
export const baseUrl = z
  .string()
  .refine(
    (text) => /^https?:\/\/[^\s/?#@]+(\/[^\s?#]*)?$/i.test(text) && URL.canParse(text),
    'must be an http:// or https:// URL with no credentials, query or fragment',
  )
  .transform((text) => new URL(text).href.replace(/\/+$/, ''));

/** What a customer should never read: the API's name for an endpoint, a method, a field, a setting or zod's words. */
export const API_WORDS =
  /\b[Ww]ebhooks?\b(?![-/])|\b(PATCH|PUT|DELETE)\b|\b[A-Za-z]+_[A-Za-z_]+\b|\bto (true|false|null)\b|be a record|Invalid input|Too (big|small)/;

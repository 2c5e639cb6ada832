// A tenant's own retention and rates.
export {};

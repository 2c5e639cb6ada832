// What each tenant has used.
export {};

// Staff's sign-ins.
export {};
